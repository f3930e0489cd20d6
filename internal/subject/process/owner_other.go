//go:build !linux

package process

import "net"

// Owner is always Unknown on this system.
func (g *Group) Owner(net.Conn) Owner { return Owner{} }

// Ports are not known on this system.
func (g *Group) Ports() []string { return nil }

// Variables are not known on this system.
func (Owner) Variables() map[string]string { return nil }

// Variables are not known on this system.
func (g *Group) Variables() map[string]string { return nil }

// Gone is never known on this system.
func (Owner) Gone() bool { return false }
