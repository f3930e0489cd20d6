package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// open returns the file at path, or standard input for "-", and its name for
// errors. Reading ends when ctx does. Nothing can cancel a read of a terminal or
// a pipe, so that one is left behind.
func (a *app) open(ctx context.Context, path string) (io.ReadCloser, string, error) {
	in, name := io.NopCloser(a.stdin), "standard input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, path, err
		}
		in, name = f, path
	}
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		defer in.Close()
		_, err := io.Copy(w, in)
		w.CloseWithError(err)
	}()
	return r, name, nil
}

// readBytes returns the exact bytes of the file at path, or of standard input.
func (a *app) readBytes(ctx context.Context, path string, limit int) ([]byte, error) {
	in, name, err := a.open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return text.ReadBytes(in, name, limit)
}

// eventArguments reads EVENT arguments: fixture names, files and "-". named gets
// each that is no file, and read each that is.
func eventArguments[T any](ctx context.Context, a *app, catalog *fixtures.Catalog, args []string, named func(string) (T, error), read func(io.Reader, string) ([]T, error)) ([]T, error) {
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
		in, name, err := a.open(ctx, arg)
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
