package tree

import (
	"errors"
	"io"

	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth = 32
	// The library's time grows with the square of a map's keys, and with the
	// length of a key times the values under it.
	maxKeys      = 1000
	maxKeyLength = 256
	maxTokens    = 1_000_000
	// maxExpanded bounds the document with its aliases written out, counting
	// nodeCost for each value besides its text.
	maxExpanded = 32 << 20
	nodeCost    = 24
)

// block is a level of indentation, with the keys seen at it.
type block struct{ column, keys int }

// scan returns the tokens of source. It stops at the first that is past a
// limit, before the library's parser can spend time on them.
func scan(source string) (token.Tokens, error) {
	var (
		s      scanner.Scanner
		tokens token.Tokens
		blocks []block
		flow   int
		run    int // anchors and tags in a row, each of which the parser recurses on
	)
	s.Init(source)
	for {
		batch, err := s.Scan()
		if errors.Is(err, io.EOF) {
			return tokens, nil
		}
		for _, t := range batch {
			line, column := t.Position.Line, t.Position.Column
			switch t.Type {
			case token.CommentType:
				continue
			case token.SequenceStartType, token.MappingStartType:
				flow++
			case token.SequenceEndType, token.MappingEndType:
				flow = max(flow-1, 0)
			case token.AnchorType, token.TagType, token.MappingKeyType:
				run++
			case token.MappingValueType, token.SequenceEntryType:
				if run = 0; t.Type == token.MappingValueType && len(tokens) > 0 {
					key := tokens[len(tokens)-1]
					if column = key.Position.Column; len(key.Value) > maxKeyLength {
						return nil, errorAt(line, "a key is over the limit of %d bytes", maxKeyLength)
					}
				}
				if flow > 0 {
					break
				}
				if blocks = indent(blocks, column, t.Type == token.MappingValueType); blocks[len(blocks)-1].keys > maxKeys {
					return nil, errorAt(line, "a map is over the limit of %d keys", maxKeys)
				}
			case token.CollectEntryType:
				run = 0
			}
			if len(blocks)+flow+run > maxDepth {
				return nil, tooDeep(line)
			}
			if tokens.Add(t); len(tokens) > maxTokens {
				return nil, errorAt(line, "the file is over the limit of %d YAML tokens", maxTokens)
			}
		}
		if tokens[max(len(tokens)-1, 0):].InvalidToken() != nil {
			return tokens, nil // for the parser to report
		}
		if err != nil {
			return nil, syntaxError(err)
		}
	}
}

// indent notes a key or a list's item that starts at column.
func indent(blocks []block, column int, key bool) []block {
	for len(blocks) > 0 && blocks[len(blocks)-1].column > column {
		blocks = blocks[:len(blocks)-1]
	}
	if len(blocks) == 0 || blocks[len(blocks)-1].column < column {
		blocks = append(blocks, block{column: column})
	}
	if key {
		blocks[len(blocks)-1].keys++
	}
	return blocks
}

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
