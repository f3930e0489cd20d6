package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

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
	attempts          int
	keepAlive         bool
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
	setKind(flags, headerKind, "header")
	setKind(flags, pathKind, "cacert")
}

func (f *senderFlags) addAttempts(cmd *cobra.Command) {
	valueFlag(cmd, &f.attempts, "attempts", "9", between(1, sender.MaxAttempts), "give a delivery up after `N` attempts")
}

func (f *senderFlags) addKeepAlive(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.keepAlive, "keep-alive", false, "reuse connections")
}

func (f *senderFlags) config() (sender.Config, error) {
	config := sender.Config{
		Seed: f.seed, Pace: f.pace, StrictURL: f.strictURL, Attempts: f.attempts, KeepAlive: f.keepAlive,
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
