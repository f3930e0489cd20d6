package subject

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// fileBytes is the size at which a file becomes NAME.log.1, in place of the one before.
	fileBytes    = 8 << 20
	folderPrefix = "sursa-sim-output-"
	// keptRuns is how many runs keep their folder. One that was made within recentRun
	// stays too, since its run may still be going.
	keptRuns  = 10
	recentRun = 30 * time.Minute
)

// outputFile saves all that one process writes, over all its runs. A full disk
// loses lines, and never stops a run. A nil file saves nothing.
type outputFile struct {
	path string
	hide func(string) string

	mu   sync.Mutex
	file *os.File
	size int
}

// saveOutput gives each program a file, in a new folder that only the user can read.
func saveOutput(programs []*program, parent string, hide func(string) string) {
	removeOldOutput(parent)
	dir, err := os.MkdirTemp(parent, folderPrefix)
	if err != nil {
		return
	}
	for _, p := range programs {
		name := strings.NewReplacer(" #", "-", " ", "-").Replace(p.name) + ".log"
		p.saved = &outputFile{path: filepath.Join(dir, name), hide: hide}
		p.saved.create()
	}
}

func removeOldOutput(parent string) {
	entries, _ := os.ReadDir(parent) // what cannot be listed cannot be removed
	var folders []os.FileInfo
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, folder := range folders[min(keptRuns-1, len(folders)):] {
		if time.Since(folder.ModTime()) > recentRun {
			_ = os.RemoveAll(filepath.Join(parent, folder.Name())) // it may be another user's
		}
	}
}

func (f *outputFile) create() {
	f.file, _ = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // writes to a nil file fail
	f.size = 0
}

// save writes whole lines, each after the time of day.
func (f *outputFile) save(lines string) {
	if f == nil || lines == "" {
		return
	}
	now := time.Now().Format("15:04:05.000 ")
	var text []byte
	for line := range strings.Lines(f.hide(lines)) {
		text = append(append(text, now...), line...)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != nil && f.size+len(text) > fileBytes {
		_, _ = f.file.Close(), os.Rename(f.path, f.path+".1")
		f.create()
	}
	n, _ := f.file.Write(text)
	f.size += n
}

func (f *outputFile) close() {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.file.Close() // nothing is held back
	f.file = nil
}

// OutputFiles returns the files in which the processes' output is saved.
func (o *Opened) OutputFiles() []string {
	var paths []string
	if s, ok := o.Processes.(*supervisor); ok {
		for _, p := range s.programs {
			if p.saved != nil {
				paths = append(paths, p.saved.path)
			}
		}
	}
	return paths
}
