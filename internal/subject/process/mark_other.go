//go:build !linux

package process

// Without /proc a mark could not be read, so nothing is marked.
type mark struct{}

func newMark() mark { return mark{} }

func (mark) apply(line string) (string, []string) { return line, nil }

func (mark) isOn(int) bool { return false }

func (mark) killScript() string { return "" }
