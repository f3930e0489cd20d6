package scenarios

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

// value is one type of value: how it is described, read and written.
type value[V any] struct {
	schema schema
	read   func(p *parser, n *tree.Node) V
	write  func(V) *tree.Node
}

const durationPattern = `(0|(\d+(\.\d+)?(d|h|m|s|ms|us|ns) ?)+)`

var (
	aText     = value[string]{ref("text"), (*parser).text, tree.Text}
	aName     = value[string]{ref("text"), (*parser).name, tree.Text}
	aFlag     = value[bool]{ref("flag"), (*parser).flag, tree.Flag}
	aYes      = value[bool]{ref("yes"), (*parser).yes, tree.Flag}
	aDuration = value[time.Duration]{ref("duration"), (*parser).duration, func(d time.Duration) *tree.Node {
		return tree.Text(durationText(d))
	}}
)

// durationText writes d briefly, but loses none of it.
func durationText(d time.Duration) string {
	short := simtime.Format(d)
	if back, _ := simtime.Parse(short); back == d {
		return short
	}
	return strings.Replace(d.String(), "µ", "u", 1)
}

func aNumber(least, most int) value[int] {
	return value[int]{
		schema: schema{"type": "integer", "minimum": least, "maximum": most},
		read:   func(p *parser, n *tree.Node) int { return p.number(n, least, most) },
		write:  func(number int) *tree.Node { return tree.Word(strconv.Itoa(number)) },
	}
}

func aWord[W ~string](words ...W) value[W] {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return value[W]{
		schema: enum(plain...),
		read:   func(p *parser, n *tree.Node) W { return W(p.word(n, plain...)) },
		write:  func(word W) *tree.Node { return tree.Text(string(word)) },
	}
}

// aChoice is one of two words, and true for the one that is not the default.
func aChoice(chosen string, words ...string) value[bool] {
	return value[bool]{
		schema: enum(words...),
		read:   func(p *parser, n *tree.Node) bool { return p.word(n, words...) == chosen },
		write:  func(bool) *tree.Node { return tree.Text(chosen) },
	}
}

// checked is v with a further rule.
func checked[V any](v value[V], rule func(p *parser, read V) error) value[V] {
	read := v.read
	v.read = func(p *parser, n *tree.Node) V {
		got := read(p, n)
		p.check(n, rule(p, got))
		return got
	}
	return v
}

// optional is v for a field in which zero differs from nothing.
func optional[V any](v value[V]) value[*V] {
	return value[*V]{
		schema: v.schema,
		read:   func(p *parser, n *tree.Node) *V { return new(v.read(p, n)) },
		write:  func(from *V) *tree.Node { return v.write(*from) },
	}
}

// listOf is one item, or a list of them that is not empty.
func listOf[V any](item value[V]) value[[]V] {
	return value[[]V]{
		schema: oneOrMore(item.schema),
		read:   func(p *parser, n *tree.Node) []V { return item.readAll(p, p.some(n)) },
		write: func(all []V) *tree.Node {
			if len(all) == 1 {
				return item.write(all[0])
			}
			return item.writeAll(all)
		},
	}
}

func (v value[V]) readAll(p *parser, nodes []*tree.Node) []V {
	var all []V
	for _, n := range nodes {
		if p.err == nil {
			all = append(all, v.read(p, n))
		}
	}
	return all
}

func (v value[V]) writeAll(all []V) *tree.Node {
	list := &tree.Node{Kind: tree.List}
	for _, item := range all {
		list.Items = append(list.Items, v.write(item))
	}
	return list
}

var anAnswer = value[sender.Answer]{
	schema: anyOf(aNumber(200, 599).schema, matching(`[2-5]\d\d(:(\d+|`+durationPattern+`))?`)),
	read: func(p *parser, n *tree.Node) sender.Answer {
		answer, err := sender.ParseAnswer(text.Clip(p.text(n), 60))
		p.check(n, err)
		return answer
	},
	write: func(a sender.Answer) *tree.Node {
		word := strconv.Itoa(a.Status)
		if a.RetryAfter > 0 {
			word += ":" + durationText(a.RetryAfter)
		}
		return tree.Word(word)
	},
}

// someAnswers may be an empty list, which clears the earlier ones.
var someAnswers = value[[]sender.Answer]{
	schema: anyOf(anAnswer.schema, schema{"type": "array", "items": anAnswer.schema}),
	read:   func(p *parser, n *tree.Node) []sender.Answer { return anAnswer.readAll(p, n.Each()) },
	write:  anAnswer.writeAll,
}

var (
	sizePattern = regexp.MustCompile(`^(?i)(\d{1,8}) ?(B|KiB|MiB)?$`)
	sizeShifts  = map[string]int{"kib": 10, "mib": 20}
)

var aSize = value[int]{
	schema: schema{"type": []string{"string", "integer"}, "pattern": `^\d{1,8} ?(B|KiB|MiB)?$`},
	read: func(p *parser, n *tree.Node) int {
		if m := sizePattern.FindStringSubmatch(n.Text); m != nil {
			count, _ := strconv.Atoi(m[1]) // the pattern admits only numbers
			if size := count << sizeShifts[strings.ToLower(m[2])]; size < sender.MaxBody {
				return size
			}
		}
		p.wrong(n, "a size under 32MiB, such as 512KiB")
		return 0
	},
	write: func(size int) *tree.Node {
		if size%1024 == 0 {
			return tree.Word(strconv.Itoa(size/1024) + "KiB")
		}
		return tree.Word(strconv.Itoa(size))
	},
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
