package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// outputFlagNames are the flags that name a file which a run writes.
var outputFlagNames = []string{"journal", "junit", "html"}

const argumentRole = "an argument"

// usedFile is a file that the command reads or writes.
type usedFile struct {
	// role says in a few words what it is to the command.
	role string
	path string
	// info is nil for a file that does not exist yet.
	info fs.FileInfo
}

func fileAt(role, path string) usedFile {
	info, _ := os.Stat(path) // whoever opens it will say what is wrong
	return usedFile{role, path, info}
}

// checkOutputs refuses an output that is also an input or another output, by any
// name. It comes before any of them is opened.
func (a *app) checkOutputs() error {
	if a.flags == nil {
		return nil
	}
	var outputs []usedFile
	for _, name := range outputFlagNames {
		if flag := a.flags.Lookup(name); flag != nil && flag.Value.String() != "" {
			outputs = append(outputs, fileAt("--"+name, flag.Value.String()))
		}
	}
	if len(outputs) == 0 {
		return nil
	}
	others := slices.Concat(a.inputs(), a.streams())
	for _, output := range outputs {
		for _, other := range others {
			if output.is(other) && !addsToReplayed(output, other) {
				return fmt.Errorf("%s and %s name the same file, %s: give %s a file of its own", other.role, output.role, output.path, output.role)
			}
		}
		others = append(others, output)
	}
	return nil
}

// addsToReplayed is the one harmless overlap: a run that is added to the journal
// which it was read from.
func addsToReplayed(output, input usedFile) bool {
	return output.role == "--journal" && input.role == argumentRole && record.IsJournal(output.path)
}

// inputs returns the files that the arguments and the other flags name.
func (a *app) inputs() []usedFile {
	files := []usedFile{fileAt("the project file", a.project.path)}
	for _, path := range append(a.envFiles(), ".env") {
		files = append(files, fileAt("the settings", path))
	}
	for _, arg := range a.flags.Args() {
		files = append(files, filesIn(argumentRole, arg)...)
	}
	a.flags.VisitAll(func(flag *pflag.Flag) {
		k := keyOf(flag)
		for _, value := range valuesOf(flag) {
			command, isCommand := k.command(value)
			dir := ""
			if a.project.gave(flag.Name, value) {
				dir = a.project.dir
			}
			switch {
			case value == "" || slices.Contains(outputFlagNames, flag.Name):
			case isCommand:
				files = append(files, filesNamedBy("--"+flag.Name, dir, command)...)
			case k.kind == sourceKind:
				files = append(files, fileAt("--"+flag.Name, below(dir, value)))
			case k.isPath():
				files = append(files, filesIn("--"+flag.Name, value)...)
			}
		}
	})
	return files
}

// filesIn returns the file at path, or the scenarios and fixtures in a folder.
func filesIn(role, path string) []usedFile {
	named := fileAt(role, path)
	if named.info == nil || !named.info.IsDir() {
		return []usedFile{named}
	}
	var files []usedFile
	// Whoever reads the folder will say what is wrong with it.
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && name != "." && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case slices.Contains(inputExtensions(role), strings.ToLower(filepath.Ext(name))):
			files = append(files, fileAt(role, filepath.Join(path, name)))
		}
		return nil
	})
	return files
}

func inputExtensions(role string) []string {
	if role == "--fixtures" {
		return []string{".json"}
	}
	return []string{".yaml", ".yml"}
}

// filesNamedBy returns the words of a command, which runs in dir, that look like the names of files.
func filesNamedBy(role, dir, command string) []usedFile {
	var files []usedFile
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"=;&|<>()", r) }) {
		if strings.ContainsAny(word, `./\`) {
			files = append(files, fileAt(role, below(dir, word)))
		}
	}
	return files
}

// streams returns the files to which the shell, or GitHub, has tied the command.
func (a *app) streams() []usedFile {
	var files []usedFile
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		files = append(files, fileAt("$GITHUB_STEP_SUMMARY", path))
	}
	add := func(role string, stream any) {
		if f, ok := stream.(*os.File); ok {
			if info, err := f.Stat(); err == nil {
				files = append(files, usedFile{role: role, info: info})
			}
		}
	}
	add("standard input", a.stdin)
	add("standard output", a.stdout)
	add("standard error", a.stderr)
	return files
}

// is reports whether two names lead to one regular file, now or once it is made.
func (f usedFile) is(other usedFile) bool {
	if f.info != nil && other.info != nil {
		return f.info.Mode().IsRegular() && os.SameFile(f.info, other.info)
	}
	if f.path == "" || other.path == "" {
		return false
	}
	one, two := destination(f.path), destination(other.path)
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.EqualFold(one, two)
	}
	return one == two
}

// destination returns the absolute path, without links, at which a file would be
// made. filepath.EvalSymlinks alone refuses a path that does not exist yet.
func destination(path string) string {
	const maxSteps = 255 // ends a loop of links
	missing := ""
	for range maxSteps {
		if existing, err := filepath.EvalSymlinks(path); err == nil {
			path = existing
			break
		}
		folder, name := filepath.Split(strings.TrimRight(filepath.ToSlash(path), "/"))
		target, err := os.Readlink(path)
		switch {
		case err != nil:
			path, missing = folder, filepath.Join(name, missing)
		case filepath.IsAbs(target):
			path = target
		default:
			path = folder + target
		}
	}
	if !filepath.IsAbs(path) {
		working, _ := os.Getwd() // without one, relative paths still compare with each other
		working, _ = filepath.EvalSymlinks(working)
		path = filepath.Join(working, path)
	}
	return filepath.Join(path, missing)
}
