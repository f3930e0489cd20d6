package process

// Owner says whose a listening socket is.
type Owner struct {
	Kind OwnerKind
	// Name is that of a Stranger's process, if we may see it.
	Name string
	// holders are the processes of ours that have the socket open.
	holders []identity
}

// OwnerKind is how a socket's owner stands to a group.
type OwnerKind int

// The kinds of owner.
const (
	// Unknown is a container, another host, or a system that does not tell.
	Unknown OwnerKind = iota
	Ours
	Stranger
)

// identity names one process for good, which its id alone does not: ids are reused.
type identity struct {
	pid     int
	started uint64
}
