package process

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// containerTool matches the programs that listen on a container's behalf, or
// run one. The kernel keeps 15 letters of a name.
var containerTool = regexp.MustCompile(`^(docker|com\.docker|containerd|rootless|podman|conmon|slirp4netns|pasta|passt|gvproxy|vpnkit|lima|wslrelay)`)

// Owner tells whose listening socket took a connection of ours.
func (g *Group) Owner(conn net.Conn) Owner {
	sockets := listeners(conn)
	if len(sockets) == 0 {
		return Owner{Kind: Unknown}
	}
	owner := Owner{Kind: Ours}
	foreign := slices.Clone(sockets)
	hidden := false
	for _, member := range g.members.find() {
		held, err := socketsOf(member.pid, sockets)
		hidden = hidden || errors.Is(err, fs.ErrPermission)
		if len(held) > 0 {
			owner.holders = append(owner.holders, member.identity)
		}
		foreign = slices.DeleteFunc(foreign, func(socket string) bool { return slices.Contains(held, socket) })
	}
	if len(foreign) == 0 {
		return owner
	}
	return g.outsider(foreign, hidden)
}

// outsider judges sockets that no member was seen to hold. If a member is
// hidden from us, as under sudo, it may hold them all the same.
func (g *Group) outsider(sockets []string, memberHidden bool) Owner {
	othersHidden, containers := false, false
	for _, pid := range allPIDs() {
		s, ok := statusOf(pid)
		if !ok {
			continue
		}
		isTool := containerTool.MatchString(s.name)
		held, err := socketsOf(pid, sockets)
		switch {
		case len(held) == 0:
			othersHidden = othersHidden || errors.Is(err, fs.ErrPermission)
			containers = containers || isTool
		case g.mark.isOn(pid): // it was forked while the members were looked for
			return Owner{Kind: Unknown}
		case isTool || inContainer(pid):
			return Owner{Kind: Unknown}
		default:
			return Owner{Kind: Stranger, Name: fmt.Sprintf("%s, process %d", s.name, pid)}
		}
	}
	if othersHidden && !memberHidden && !containers {
		return Owner{Kind: Stranger, Name: "a process of another user"}
	}
	return Owner{Kind: Unknown}
}

// inContainer reports whether a process has process ids of its own, as under
// docker run --network host.
func inContainer(pid int) bool {
	theirs, err := os.Readlink(procPath(pid, "ns/pid"))
	ours, _ := os.Readlink("/proc/self/ns/pid") // if ours cannot be read, neither can theirs
	return err == nil && theirs != ours
}

// Variables returns those that a process which holds the socket was started with.
// Some may be missing, since a server may write its title over them.
func (o Owner) Variables() map[string]string { return variablesOf(o.holders) }

// Variables returns those of the members, of which the one that started last wins.
func (g *Group) Variables() map[string]string {
	var members []identity
	for _, member := range g.members.find() {
		members = append(members, member.identity)
	}
	slices.SortStableFunc(members, func(a, b identity) int { return cmp.Compare(a.started, b.started) })
	return variablesOf(members)
}

func variablesOf(processes []identity) map[string]string {
	variables := map[string]string{}
	for _, p := range processes {
		text, _ := os.ReadFile(procPath(p.pid, "environ")) // it may have ended
		for entry := range strings.SplitSeq(string(text), "\x00") {
			name, value, _ := strings.Cut(entry, "=")
			variables[name] = value
		}
	}
	return variables
}

// Gone reports whether the socket was ours, and all who held it have begun to exit.
func (o Owner) Gone() bool {
	for _, holder := range o.holders {
		if s, alive := holder.current(); alive && !s.ending {
			return false
		}
	}
	return o.Kind == Ours
}

// listeners returns the sockets on this machine that may have taken a
// connection, named as in /proc/PID/fd.
func listeners(conn net.Conn) []string {
	local, _ := netip.ParseAddrPort(conn.LocalAddr().String()) // both are TCP addresses
	remote, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	host := remote.Addr().WithZone("")
	if !host.IsLoopback() && remote.Addr() != local.Addr() {
		return nil
	}
	// The kernel prefers the very address to a wildcard, and IPv4 to IPv6.
	if host.Is4() {
		if sockets := firstOf(listening("/proc/net/tcp"), remote.Port(), host, netip.IPv4Unspecified()); sockets != nil {
			return sockets
		}
	}
	return firstOf(listening("/proc/net/tcp6"), remote.Port(), host, netip.IPv4Unspecified(), netip.IPv6Unspecified())
}

func firstOf(bound map[netip.AddrPort][]string, port uint16, addresses ...netip.Addr) []string {
	for _, address := range addresses {
		if sockets := bound[netip.AddrPortFrom(address, port)]; sockets != nil {
			return sockets
		}
	}
	return nil
}

// Ports returns those on which the members listen.
func (g *Group) Ports() []string {
	portOf := map[string]string{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		for address, sockets := range listening(table) {
			for _, socket := range sockets {
				portOf[socket] = strconv.Itoa(int(address.Port()))
			}
		}
	}
	var ports []string
	for _, member := range g.members.find() {
		held, _ := socketsOf(member.pid, slices.Collect(maps.Keys(portOf))) // another user's cannot be seen
		for _, socket := range held {
			ports = append(ports, portOf[socket])
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// listening reads from one of the kernel's tables the sockets that listen, by address.
func listening(table string) map[netip.AddrPort][]string {
	const localField, stateField, inodeField, listenState = 1, 3, 9, "0A"
	f, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer f.Close()
	bound := map[netip.AddrPort][]string{}
	// The kernel searches all its connections for as many lines as are asked
	// for. The listeners come first, so ask for few at a time.
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 256), 1024)
	lines.Scan() // the heading
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) <= inodeField || fields[stateField] != listenState {
			break
		}
		host, hexPort, _ := strings.Cut(fields[localField], ":")
		port, _ := strconv.ParseUint(hexPort, 16, 16) // the kernel wrote it
		address := netip.AddrPortFrom(parseKernelAddress(host), uint16(port))
		bound[address] = append(bound[address], "socket:["+fields[inodeField]+"]")
	}
	return bound
}

// parseKernelAddress reads hexadecimal words that are in the machine's byte order.
func parseKernelAddress(text string) netip.Addr {
	raw, _ := hex.DecodeString(text) // the kernel wrote it
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}
