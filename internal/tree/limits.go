package tree

const (
	maxDepth = 32
	// maxItems bounds a file's lines and commas, and so the library's work, which
	// comes before the other limits can be checked.
	maxItems = 1_000_000
	// Finding a key takes time in proportion to the keys before it.
	maxKeys = 1000
	// maxExpanded bounds the document with its aliases written out, counting
	// nodeCost for each value besides its text.
	maxExpanded = 32 << 20
	nodeCost    = 24
)

func tooDeep(line int) error {
	return errorAt(line, "the nesting is over the limit of %d levels", maxDepth)
}

// measure sets the size and depth of n from those of its children.
func (n *Node) measure() error {
	n.size = nodeCost + len(n.Text)
	for _, children := range [][]*Node{n.Keys, n.Items} {
		for _, child := range children {
			n.size, n.depth = n.size+child.size, max(n.depth, child.depth+1)
		}
	}
	switch {
	case n.depth > maxDepth:
		return tooDeep(n.Line)
	case n.size > maxExpanded:
		return errorAt(n.Line, "with its aliases written out, the file is over the limit of %d MiB", maxExpanded>>20)
	}
	return nil
}
