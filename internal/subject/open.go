package subject

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/process"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Config describes a receiver, mostly by the values of the flags of the same names.
type Config struct {
	Target wire.Target
	// TLS serves the sources that are URLs. It may be nil.
	TLS     *tls.Config
	Exec    string
	Workers []string
	// Instances counts the copies of Exec and of each worker. Zero means one.
	Instances int
	// Wait is how long the receiver may take to listen. Zero means a minute.
	Wait time.Duration
	// Environment is ours, with PORT, SURSA_API_URL and SURSA_API_KEY.
	Environment []string
	// Secret is given to the sources, the hooks, and Reconcile until the receiver is started with another.
	Secret string
	// Set holds NAME=VALUE for each --env.
	Set []string
	// Handled and State are each a file, a URL, or cmd: and a command.
	Handled, State string
	Reconcile      string
	// Hooks holds NAME=COMMAND for each --hook.
	Hooks                  []string
	Dependencies, Outbound []string
	// AllowRemote names the dependencies that may be on another machine.
	AllowRemote []string
	// RealTime leaves the times in the stores as they are.
	RealTime bool
	// Resolver looks up their hosts. If it is nil, the system's serves.
	Resolver address.Resolver
	// Rebuild returns the variables of .env that are built from those which we change,
	// with their new values. It may be nil.
	Rebuild func(changed map[string]string) map[string]string
	// Variable looks in the environment and .env, and returns "" for what is unset.
	// Set wins over it. If it is nil, Environment serves.
	Variable func(name string) (string, error)
	// Names are those of the variables in .env.
	Names []string
	// Dir is where commands run and relative paths start. Empty means here.
	Dir string
	// Here holds the commands and the paths that start from the working folder all the same.
	Here []string
	// OutputIn is where a folder is made for the processes' output. If it is empty, that is not saved.
	OutputIn string
	// Hide takes the credentials out of what is saved there.
	Hide func(string) string
	// CommandLimit is how long a hook or Reconcile may run. Zero means two minutes.
	CommandLimit time.Duration
}

func (c Config) dirOf(commandOrPath string) string {
	if slices.Contains(c.Here, commandOrPath) {
		return ""
	}
	return c.Dir
}

// Opened is a Subject whose proxies listen. Its processes wait for Start.
type Opened struct {
	Subject
	config      Config
	environment *environment
	credentials []string
	life        *lifetime
	breakage    breakage
	// deployed holds the secrets that the receiver was last started with.
	deployed atomic.Pointer[[]string]
	// closers run last to first.
	closers []func()
	closed  sync.Once
}

// Open checks a Config and sets up what it describes. It runs no command.
func Open(ctx context.Context, c Config) (*Opened, error) {
	if c.Exec == "" && len(c.Workers) > 0 {
		return nil, errors.New("--worker needs --exec, which starts the receiver that it works for")
	}
	if c.Exec == "" && c.Instances > 1 {
		return nil, errors.New("--instances needs --exec, which is the command that it runs several times")
	}
	if slices.ContainsFunc(c.Workers, func(line string) bool { return strings.TrimSpace(line) == "" }) {
		return nil, errors.New("--worker needs a command")
	}
	if c.Dir != "" {
		if _, err := os.Stat(c.Dir); err != nil {
			return nil, fmt.Errorf("commands cannot run in their folder: %w", err)
		}
	}
	environment, err := newEnvironment(c)
	if err != nil {
		return nil, err
	}
	o := &Opened{Subject: Subject{Target: c.Target}, config: c, environment: environment, life: newLifetime()}
	// The proxies come first, since the commands are given their addresses.
	for _, step := range []func(context.Context) error{o.openFiles, o.openDependencies, o.openOutbound, o.openStores, o.openSources, o.openProcesses, o.openCommands} {
		if err := step(ctx); err != nil {
			o.Close()
			return nil, err
		}
	}
	return o, nil
}

// Close interrupts any command, runs the hook mend if break was left in force,
// ends all processes gently, and closes the proxies. It may be called at any
// time, and more than once.
func (o *Opened) Close() {
	o.closed.Do(func() {
		o.life.end()
		for _, closer := range slices.Backward(o.closers) {
			closer()
		}
	})
}

// Credentials returns texts to hide: the passwords in the dependencies'
// variables.
func (o *Opened) Credentials() []string {
	return slices.Compact(slices.Sorted(slices.Values(o.credentials)))
}

func (o *Opened) secrets() []string {
	if deployed := o.deployed.Load(); deployed != nil {
		return *deployed
	}
	if o.config.Secret == "" {
		return nil
	}
	return []string{o.config.Secret}
}

// tool returns how a source, a hook or --reconcile is run.
func (o *Opened) tool(line string) process.Command {
	return process.Command{Line: line, Dir: o.config.dirOf(line), Env: o.environment.ofTools(o.secrets())}
}

func (o *Opened) openProcesses(context.Context) error {
	if o.config.Exec == "" {
		return nil
	}
	s, err := newSupervisor(o.config, o.life, o)
	if err != nil {
		return err
	}
	o.Processes, o.closers = s, append(o.closers, s.close)
	return nil
}

func (o *Opened) openCommands(context.Context) error {
	limit := cmp.Or(o.config.CommandLimit, defaultCommandLimit)
	if o.config.Reconcile != "" {
		o.Reconcile = o.untilClose(func(ctx context.Context) (*record.Process, error) {
			// It is deployed with the receiver, and so has the new secret after a rotation.
			return command{name: "reconcile", flag: "--reconcile", shell: o.tool(o.config.Reconcile), limit: limit}.run(ctx)
		})
	}
	lines, err := parseHooks(o.config.Hooks)
	if err != nil {
		return err
	}
	o.Hooks = map[string]Command{}
	for name, line := range lines {
		o.Hooks[name] = command{name: "hook " + name, flag: "--hook " + name, shell: o.tool(line), limit: limit, keepsDaemons: true}.run
	}
	o.breakage.watch(o.Hooks, lines["mend"], o.config.dirOf(lines["mend"]))
	o.closers = append(o.closers, o.breakage.mendAtLast)
	for name, hook := range o.Hooks {
		o.Hooks[name] = o.untilClose(hook)
	}
	return nil
}

// untilClose returns a command that Close interrupts.
func (o *Opened) untilClose(run Command) Command {
	return func(ctx context.Context) (*record.Process, error) {
		ctx, leave := o.life.enter(ctx)
		defer leave()
		return run(ctx)
	}
}

func (o *Opened) openSources(context.Context) (err error) {
	o.Handled, err = o.source("--handled", o.config.Handled, newLogSource)
	if err != nil {
		return err
	}
	o.State, err = o.source("--state", o.config.State, func(path string) *fileSource { return &fileSource{path: path} })
	return err
}

func (o *Opened) source(flag, value string, file func(path string) *fileSource) (Source, error) {
	line, isCommand := strings.CutPrefix(value, "cmd:")
	lower := strings.ToLower(value)
	switch {
	case value == "":
		return nil, nil
	case isCommand && strings.TrimSpace(line) == "":
		return nil, fmt.Errorf("%s needs a command, as in 'cmd:cat handled.log'", flag)
	case isCommand:
		s := &commandSource{flag: flag, shell: o.tool(line), life: o.life}
		o.closers = append(o.closers, s.close)
		return s, nil
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		// Without --to, only we know the port.
		address := strings.NewReplacer("${PORT}", o.Target.Port, "$PORT", o.Target.Port).Replace(value)
		return newURLSource(flag, address, o.config.TLS)
	case filepath.IsAbs(value):
		return file(value), nil
	}
	return file(filepath.Join(o.config.dirOf(value), value)), nil
}
