package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

// open returns the file at path, or standard input for "-", and its name for errors.
func (a *app) open(path string) (io.ReadCloser, string, error) {
	if path == "-" {
		return interruptible(io.NopCloser(a.stdin)), "standard input", nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, path, err
	}
	if info, err := f.Stat(); err == nil && !info.Mode().IsRegular() {
		return interruptible(f), path, nil
	}
	return f, path, nil
}

// readBytes returns the exact bytes of the file at path, or of standard input.
func (a *app) readBytes(path string, limit int) ([]byte, error) {
	in, name, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return text.ReadBytes(in, name, limit)
}

// eventArguments reads EVENT arguments: fixture names, files and "-". named gets
// each that is no file, and read each that is.
func eventArguments[T any](a *app, catalog *fixtures.Catalog, args []string, named func(string) (T, error), read func(io.Reader, string) ([]T, error)) ([]T, error) {
	if len(args) == 0 {
		return nil, fmt.Errorf("no event: name a JSON file or one of %s", strings.Join(catalog.Names(), ", "))
	}
	var all []T
	for _, arg := range args {
		_, unknown := catalog.Get(arg)
		_, absent := os.Stat(arg)
		if likeFile := arg == "-" || strings.ContainsAny(arg, `/\`) || strings.Contains(strings.ToLower(arg), ".json"); unknown == nil || absent != nil && !likeFile {
			one, err := named(arg)
			if err != nil {
				return nil, err
			}
			all = append(all, one)
			continue
		}
		in, name, err := a.open(arg)
		if err != nil {
			return nil, err
		}
		some, err := read(in, name)
		if err := errors.Join(err, in.Close()); err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// parseOverrides reads the values of --set.
func parseOverrides(values []string) ([]fixtures.Override, error) {
	overrides, err := fixtures.ParseOverrides(values)
	if err != nil {
		return nil, fmt.Errorf("--set: %w", err)
	}
	return overrides, nil
}

// backlog returns the events that a send asks for.
func (a *app) backlog(catalog *fixtures.Catalog, f *sendFlags, args []string) (sender.Backlog, error) {
	if f.raw != "" {
		return a.rawBacklog(f, args)
	}
	templates, err := eventArguments(a, catalog, args, catalog.Get, catalog.Read)
	if err != nil {
		return sender.Backlog{}, err
	}
	overrides, err := parseOverrides(f.set)
	if err != nil {
		return sender.Backlog{}, err
	}
	story, err := fixtures.NewStory(templates, overrides, f.count, time.Now())
	if err != nil {
		return sender.Backlog{}, err
	}
	at := story.At
	if f.sequence != 0 { // the flag wins over a file's own numbers
		at = func(i int) *sender.Event {
			e := story.At(i)
			if e.Sequence = 0; i == 0 {
				e.Sequence = f.sequence
			}
			return e
		}
	}
	return sender.Backlog{Len: story.Len(), At: at}, nil
}

func (a *app) rawBacklog(f *sendFlags, args []string) (sender.Backlog, error) {
	if len(args) > 1 || len(f.set) > 0 || f.payload == "thin" {
		return sender.Backlog{}, errors.New("--raw sends its file unchanged, so it cannot go with --set, --payload thin or several events")
	}
	body, err := a.readBytes(f.raw, sender.MaxBody)
	if err != nil {
		return sender.Backlog{}, fmt.Errorf("--raw: %w", err)
	}
	eventType := "card.published"
	if len(args) == 1 {
		if eventType = args[0]; sender.CheckType(eventType) != nil {
			return sender.Backlog{}, fmt.Errorf("with --raw, EVENT is the type for a body that names none: %w", sender.CheckType(eventType))
		}
	}
	event := fixtures.Raw(body, eventType)
	return sender.Backlog{Len: f.count, At: func(int) *sender.Event { return event }}, nil
}
