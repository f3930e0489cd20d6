package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// value is a flag that is read by a parse function.
type value[T any] struct {
	to    *T
	text  string
	parse func(string) (T, error)
}

func (v *value[T]) String() string { return v.text }
func (v *value[T]) Type() string   { return "value" }

func (v *value[T]) Set(s string) (err error) {
	v.text = s
	*v.to, err = v.parse(s)
	return err
}

// valueFlag adds a flag that parse reads. Its default, if any, must parse.
func valueFlag[T any](cmd *cobra.Command, to *T, name, preset string, parse func(string) (T, error), usage string) {
	v := &value[T]{to: to, parse: parse}
	if preset != "" {
		if err := v.Set(preset); err != nil {
			panic(err)
		}
	}
	cmd.Flags().Var(v, name, usage)
}

// between parses a whole number within bounds.
func between[T int | int64 | uint64](least, most T) func(string) (T, error) {
	return func(s string) (T, error) {
		n, err := strconv.ParseUint(s, 10, 63)
		if err != nil || T(n) < least || T(n) > most {
			return 0, fmt.Errorf("write a whole number from %d to %d", least, most)
		}
		return T(n), nil
	}
}

// oneOf parses one of a few words.
func oneOf(what string, words ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		for _, word := range words {
			if strings.EqualFold(s, word) {
				return word, nil
			}
		}
		return "", text.Unknown(what, s, words)
	}
}

// choiceFlag adds a flag whose value is one of a few words, with completion.
func choiceFlag(cmd *cobra.Command, to *string, name, preset, usage string, words ...string) {
	valueFlag(cmd, to, name, preset, oneOf(name, words...), usage)
	completeFlag(cmd, name, func() []string { return words })
}

// completeFlag offers words for a flag, also after a comma in a list.
func completeFlag(cmd *cobra.Command, name string, words func() []string) {
	if err := cmd.RegisterFlagCompletionFunc(name, completeWords(words, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // the flag was not added first
	}
}

func completeWords(words func() []string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var offers []string
		before := typed[:strings.LastIndex(typed, ",")+1]
		for _, word := range words() {
			if strings.HasPrefix(before+word, typed) {
				offers = append(offers, before+word)
			}
		}
		return offers, directive
	}
}
