// Command packaging wraps built programs as npm packages and Python wheels.
// scripts/dist.sh runs it.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const summary = "Plays Sursa's webhook sender on your own machine, and checks your receiver"

// modified is the date of every packed file, so that a program always gives the same package.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A file is a member of a package.
type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("give VERSION FOLDER OS/ARCH=PROGRAM, with a program for each platform")
	}
	version, folder := versionsOf(args[0]), args[1]
	var built []platform
	for _, arg := range args[2:] {
		target, path, _ := strings.Cut(arg, "=")
		p, ok := platforms[target]
		if !ok {
			fmt.Fprintf(os.Stderr, "packaging: %s gets no npm package or wheel\n", target)
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		program := file{filepath.Base(path), 0o755, content}
		if err := writePlatformPackage(folder, version.npm, p, program); err != nil {
			return err
		}
		if err := writeWheel(folder, version.python, p, program); err != nil {
			return err
		}
		built = append(built, p)
	}
	return writeLauncherPackage(folder, version.npm, built)
}
