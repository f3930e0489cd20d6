// Package filelock keeps two runs from writing one file at the same time.
package filelock

import (
	"errors"
	"fmt"
	"os"
)

// errHeld is what tryLock returns when another has the lock.
var errHeld = errors.New("the file is locked")

// File is an open file, with its lock.
type File struct{ *os.File }

// Close frees the lock and closes the file. Closing alone would not free it at once
// while a process is being started, since that holds a copy of every open file.
func (f File) Close() error {
	unlock(f.File)
	return f.File.Close()
}

// Open opens a file for appending, and makes it if it is missing. A regular file
// is the caller's alone until it is closed or the process ends, though others may
// read it. Anything else, such as a pipe or /dev/null, is only opened.
func Open(path string, perm os.FileMode) (File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, perm)
		return File{f}, err
	}
	// Windows does not lock a file that is open for appending alone.
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, perm)
	if err != nil {
		return File{}, err
	}
	// Any other error means a file system without locks, which must still take a file.
	if errors.Is(tryLock(f), errHeld) {
		return File{}, errors.Join(fmt.Errorf("another run is writing %s: give each run a file of its own", path), f.Close())
	}
	return File{f}, nil
}
