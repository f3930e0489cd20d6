package subject

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// File is a SQLite database. It has no connections to break, so it is locked instead.
type File struct {
	// Name is the value of --dependency.
	Name string
	path string
	// unlock is set while it is broken.
	unlock func()
}

// Break makes it refuse writes until Mend, or until our process ends.
func (f *File) Break() (err error) {
	if f.unlock == nil {
		if f.unlock, err = stores.LockSQLite(f.path); err != nil {
			return fmt.Errorf("cannot lock %s: %w", f.Name, err)
		}
	}
	return nil
}

// Mend lets it take writes again.
func (f *File) Mend() {
	if f.unlock != nil {
		f.unlock()
		f.unlock = nil
	}
}

// sqlitePath returns the path in a value such as sqlite:db/app.db or sqlite:///srv/app.db.
func sqlitePath(value string) (path string, isFile bool) {
	scheme, path, hasScheme := strings.Cut(strings.TrimSpace(value), ":")
	if !hasScheme || !slices.Contains([]string{"sqlite", "sqlite3"}, strings.ToLower(scheme)) {
		return "", false
	}
	return strings.TrimPrefix(path, "//"), true
}

// openFiles takes the SQLite files out of the dependencies. One may not exist
// until the receiver has started, but its folder must.
func (o *Opened) openFiles(context.Context) error {
	var servers []string
	for _, value := range o.config.Dependencies {
		path, isFile := sqlitePath(value)
		if !isFile {
			servers = append(servers, value)
			continue
		}
		if path == "" || path == ":memory:" {
			return errors.New("--dependency: sqlite: needs the path of a file, as in sqlite:db/development.sqlite3")
		}
		f := &File{Name: "sqlite:" + path, path: path}
		if !filepath.IsAbs(path) {
			f.path = filepath.Join(o.config.dirOf(value), path)
		}
		if info, err := os.Stat(f.path); err == nil && info.IsDir() {
			return fmt.Errorf("--dependency: %s is a folder", f.Name)
		} else if _, err := os.Stat(filepath.Dir(f.path)); err != nil {
			return fmt.Errorf("--dependency: %s: %w", f.Name, err)
		}
		if slices.ContainsFunc(o.Files, func(other *File) bool { return other.path == f.path }) {
			return fmt.Errorf("--dependency: %s is given twice", f.Name)
		}
		o.Files = append(o.Files, f)
	}
	o.config.Dependencies = servers
	return nil
}

// openStores logs in to the dependencies, and has their operations watched.
func (o *Opened) openStores(ctx context.Context) error {
	var configs []stores.Config
	for _, s := range o.Servers {
		configs = append(configs, stores.Config{Name: s.Name, Server: s.Server, ReadOnly: o.config.RealTime || s.Remote})
	}
	for _, f := range o.Files {
		configs = append(configs, stores.Config{Name: f.Name, File: f.path, ReadOnly: o.config.RealTime})
	}
	if len(configs) == 0 {
		return nil
	}
	o.Stores = stores.Open(ctx, configs)
	o.closers = append(o.closers, o.closeStores)
	for _, status := range o.Stores.Status() {
		if status.Product == stores.SQLite && !status.Reads {
			return fmt.Errorf("--dependency: cannot read %s: %s", status.Name, status.Problem)
		}
	}
	for _, d := range o.Dependencies {
		d.(*proxy).witness = o.showStores
	}
	for _, service := range o.Outbound {
		service.(*standIn).witness = o.showStores
	}
	return nil
}

// showStores tells the stores of an operation, before anybody rules on it.
func (o *Opened) showStores(op *Operation, replied bool) {
	ctx := context.Background() // the stores bound their own work
	switch {
	case op.Call && !replied:
		o.Stores.Calling(ctx, &op.Operation)
	case op.Call:
	case replied:
		o.Stores.Note(ctx, op.In, &op.Operation)
	default:
		op.Coined = o.Stores.Prepare(ctx, op.In, &op.Operation)
	}
}

// closeStores comes after the processes have ended. Their locks are made to run
// out, since to the next run they would be the user's, and would hold up its workers.
func (o *Opened) closeStores() {
	if o.Processes != nil {
		o.Stores.Survey(context.Background()).Age(context.Background(), nil, time.Hour)
	}
	o.Stores.Close()
}

// DependencyRecords says which server and database each dependency is, and what is done in it.
func (o *Opened) DependencyRecords() []record.Dependency {
	var all []record.Dependency
	for _, s := range o.Servers {
		all = append(all, record.Dependency{Name: s.Name, Type: string(s.Kind), Server: s.Address(), Database: s.Database, Remote: s.Remote})
	}
	for _, f := range o.Files {
		all = append(all, record.Dependency{Name: f.Name, Type: "sqlite"})
	}
	if o.Stores != nil {
		for i, status := range o.Stores.Status() {
			all[i].Written = status.Writes
			if status.Product != "" {
				all[i].Unread = status.Problem
			}
		}
	}
	return all
}

// StateIn returns the place that stores have found to hold the cards, as a source.
func StateIn(s *stores.Stores) Source { return storedState{s} }

type storedState struct{ stores *stores.Stores }

func (s storedState) Read(ctx context.Context, take func(io.Reader, bool) error) error {
	text, err := s.stores.ReadState(ctx)
	if err != nil {
		return err
	}
	return give(ctx, bytes.NewReader(text), "the cards' table or keys", false, take)
}
