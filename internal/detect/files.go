package detect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const (
	maxFile = 1 << 20
	// maxCode and maxEntries limit the search of an app's code.
	maxCode    = 16 << 20
	maxEntries = 50_000
)

// file is a source file without its comment lines. Its path has forward slashes.
type file struct{ path, text string }

// first returns the first of some files or folders that exists, or "".
func (a *app) first(names ...string) string {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(a.dir, name)); err == nil {
			return name
		}
	}
	return ""
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*(#|//).*$`)

// read returns the text of those files that exist, without their comment lines.
func (a *app) read(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		path := filepath.Join(a.dir, name)
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		source, err := text.ReadFile(path, maxFile)
		if err != nil {
			a.skip(name, err.Error())
			continue
		}
		all.WriteString(commentLine.ReplaceAllString(strings.ReplaceAll(string(source), "\r\n", "\n"), "") + "\n")
	}
	return all.String()
}

func (a *app) skip(name, reason string) {
	if line := name + ": " + reason; !slices.Contains(a.Unread, line) {
		a.Unread = append(a.Unread, line)
	}
}

var (
	codeExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".rake", ".php", ".go", ".java", ".kt", ".prisma"}
	// notTheApp fits libraries, built files, tests, and the settings of other environments.
	notTheApp = regexp.MustCompile(`^(\..+|node_modules|vendor|venv|site-packages|tmp|log|storage|public|static|build|dist|target|` +
		`tests?|spec|__tests__|e2e|(tests?|production|prod|staging)\.\w+|test_.*|.*[._](test|spec|min)\.\w+)$`)
)

// readCode reads the app's own source files.
func (a *app) readCode() {
	size, entries := 0, 0
	// What cannot be listed has nothing to tell.
	_ = fs.WalkDir(os.DirFS(filepath.Clean(a.dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case size > maxCode || entries > maxEntries:
			a.skip("the code from "+name+" on", fmt.Sprintf("the limit is %d MiB and %d files", maxCode>>20, maxEntries))
			return fs.SkipAll
		case err != nil, entry.IsDir() && notTheApp.MatchString(entry.Name()):
			return fs.SkipDir
		case slices.Contains(codeExtensions, path.Ext(name)) && !notTheApp.MatchString(entry.Name()):
			a.code = append(a.code, file{name, a.read(name)})
			size += len(a.code[len(a.code)-1].text)
		}
		return nil
	})
}

// codeIn returns the source files whose paths fit a pattern.
func (a *app) codeIn(pattern string) []file {
	fits := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(a.code), func(f file) bool { return !fits.MatchString(f.path) })
}

// readsFeed reports whether a file names Sursa's event feed.
func (f file) readsFeed() bool { return strings.Contains(f.text, "webhook-events") }

// offerReconcile adds the command that runs a file, if that may be the app's reconciliation.
func (a *app) offerReconcile(f file, command string) {
	switch {
	case f.readsFeed() && strings.Contains(command, "reconcile"):
		a.Reconcile.add(command)
	case f.readsFeed(), strings.Contains(command, "reconcile"):
		a.Reconcile.offer(command, "if this reads Sursa's event feed")
	}
}

// last returns the first group of a pattern's last match, since a later setting
// replaces an earlier one. It is empty if there is none.
func last(pattern, text string) string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if matches == nil {
		return ""
	}
	return matches[len(matches)-1][1]
}
