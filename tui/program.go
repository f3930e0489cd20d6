package tui

import (
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
)

// Options say where the UI runs and what its user may do.
type Options struct {
	// In is where keys come from; nil means the controlling terminal.
	In     io.Reader
	Out    io.Writer
	Colour bool
	// Live is set where the user may act on the engine.
	Live *Live
}

// Exit says how the user left.
type Exit struct {
	// Quit is set for q, and unset for Ctrl-C or the end of the context.
	Quit bool
	// Copied is the last text put on the clipboard, which not every terminal has.
	Copied string
	// Seen is a line about the latest run, for one that has no summary.
	Seen string
}

// Run shows a feed until the user leaves or ctx ends, and restores the terminal.
func Run(ctx context.Context, feed *Feed, o Options) (Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, feed, o.Live)
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithOutput(o.Out), tea.WithoutSignalHandler()}
	if o.In != nil {
		options = append(options, tea.WithInput(o.In))
	}
	if !o.Colour {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(m, options...).Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		err = nil
	}
	defer feed.mu.Unlock()
	m.exit.Seen = feed.lock().latest().seen()
	return m.exit, err
}
