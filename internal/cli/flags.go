package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
	"github.com/sursa-sim/sursa-sim/sender/wire"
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

// receiverFlags say whom to send to.
type receiverFlags struct{ to, secret string }

func (f *receiverFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.to, "to", "", "the receiver's `URL`; also 3000, :3000/sursa or localhost:3000/sursa ($"+envTo+")")
	secretFlag(cmd, &f.secret)
}

func secretFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "secret", "", "the signing `SECRET`, whsec_... ($"+envSecret+")")
}

func fixturesFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "fixtures", "", "a `DIR` of TYPE.json files that replace or add to the built-in events")
}

// maxSeed is the largest whole number that every JSON reader keeps exact.
const maxSeed = 1<<53 - 1

// senderFlags are the settings of the engine.
type senderFlags struct {
	pace              sender.Pace
	seed              uint64
	timeout, realWait time.Duration
	headers           []string
	insecure          bool
	cacert            string
	strictURL         bool
	fixtures          string
}

// addClock adds the flags that matter even with a built-in receiver.
func (f *senderFlags) addClock(cmd *cobra.Command, pace string) {
	f.seed = rand.Uint64N(1_000_000)
	valueFlag(cmd, &f.pace, "pace", pace, sender.ParsePace, "`PACE`: instant, real, or the most real time that one simulated wait takes")
	completeFlag(cmd, "pace", func() []string { return []string{"instant", "real", "1s"} })
	valueFlag(cmd, &f.seed, "seed", "", between[uint64](0, maxSeed), "repeat the jitter and the injections of the run that printed seed `N`")
	valueFlag(cmd, &f.timeout, "timeout", "10s", simtime.Parse, "the real `DURATION` that an attempt may take; 0 for a breakpoint")
	valueFlag(cmd, &f.realWait, "real-wait", "60s", simtime.Parse, "also wait out a Retry-After of up to this `DURATION` in real time")
	fixturesFlag(cmd, &f.fixtures)
}

func (f *senderFlags) add(cmd *cobra.Command, pace string) {
	f.addClock(cmd, pace)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "add `'NAME: VALUE'` to every request; Host too")
	flags.BoolVarP(&f.insecure, "insecure", "k", false, "accept any TLS certificate")
	flags.StringVar(&f.cacert, "cacert", "", "also trust the PEM certificates in `FILE`")
	flags.BoolVar(&f.strictURL, "strict-url", false, "allow only https on public addresses, as Sursa does")
}

func (f *senderFlags) config() (sender.Config, error) {
	config := sender.Config{
		Seed: f.seed, Pace: f.pace, StrictURL: f.strictURL,
		Timeout: cmp.Or(f.timeout, sender.None), RealWait: cmp.Or(f.realWait, sender.None),
		TLS: &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: f.insecure, ClientSessionCache: tls.NewLRUClientSessionCache(0)},
	}
	var err error
	if config.Headers, err = parseHeaders(f.headers); err != nil {
		return config, err
	}
	for _, h := range config.Headers {
		if err := wire.CheckHeader(h); err != nil {
			return config, fmt.Errorf("--header: %w", err)
		}
	}
	if f.cacert == "" {
		return config, nil
	}
	pem, err := text.ReadFile(f.cacert, 16<<20)
	if err == nil {
		config.TLS.RootCAs, err = x509.SystemCertPool()
	}
	if err == nil && !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
		err = errors.New(f.cacert + " holds no PEM certificate")
	}
	if err != nil {
		return config, fmt.Errorf("--cacert: %w", err)
	}
	return config, nil
}

// checkTarget applies --strict-url before anything is sent.
func (f *senderFlags) checkTarget(t wire.Target) error {
	if f.strictURL {
		if err := t.CheckPublic(); err != nil {
			return fmt.Errorf("--strict-url: %w", err)
		}
	}
	return nil
}

// parseHeaders reads the values of -H. Its error does not quote them, as they
// may be credentials.
func parseHeaders(lines []string) (record.Headers, error) {
	var headers record.Headers
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New("--header: write it as 'Name: value'")
		}
		headers = append(headers, record.Header{Name: strings.Trim(name, " \t"), Value: strings.Trim(value, " \t")})
	}
	return headers, nil
}

// outputFlags say where records go.
type outputFlags struct {
	json, quiet, tui bool
	journal          string
}

func (f *outputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print records, one JSON object a line, and nothing else")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary alone")
	flags.StringVar(&f.journal, "journal", "", "append every record to `FILE`")
}

func (f *outputFlags) addWithUI(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().BoolVar(&f.tui, "tui", false, "show the run in the terminal UI")
}
