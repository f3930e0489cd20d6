package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// envFile is a .env that is being added to. It is the receiver's too, so every
// byte that it had stays.
type envFile struct {
	path          string
	saved         []byte
	before, after string
	encoding      encoding.Encoding
}

// emptyValue fits what follows the = of a variable that is given no value.
var emptyValue = regexp.MustCompile(`^[ \t]*?(""|''|)(?:[ \t]*|[ \t]+#.*)$`)

func openEnvFile(path string) (*envFile, error) {
	e := &envFile{path: path, encoding: unicode.UTF8}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return e, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file (a Python virtual environment?): name another with --env-file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if e.saved, err = text.ReadBytes(file, path, dotenv.MaxSize); err != nil {
		return nil, err
	}
	source, err := text.Read(bytes.NewReader(e.saved), path, dotenv.MaxSize)
	if err != nil {
		return nil, err
	}
	e.before, e.after = string(source), string(source)
	// Settings after a lone CR are not seen, and new ones would shadow them.
	if strings.Contains(e.before, "\r") && !strings.Contains(e.before, "\n") {
		return nil, fmt.Errorf("the lines of %s end in CR alone: save it with LF or CRLF", path)
	}
	for _, e.encoding = range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		// The x makes an encoder write its byte order mark for an empty text too.
		if again, err := e.encoding.NewEncoder().String(e.before + "x"); err == nil && strings.HasPrefix(again, string(e.saved)) {
			return e, nil
		}
	}
	return nil, fmt.Errorf("%s has bytes that are not text in its encoding: save it as UTF-8", path)
}

// find reports whether name has a value, and otherwise where the value of its
// last empty assignment would go, or -1.
func (e *envFile) find(name string) (set bool, at int) {
	at = -1
	for _, line := range dotenv.Assignments(e.after) {
		if line.Name != name {
			continue
		}
		empty := emptyValue.FindStringSubmatchIndex(line.Written)
		if empty == nil {
			return true, -1
		}
		at = line.At + (empty[2]+empty[3])/2 // between the quotation marks, if any
	}
	return false, at
}

func (e *envFile) has(name string) bool {
	set, _ := e.find(name)
	return set
}

// set fills in an empty assignment of name, or adds one at the end.
func (e *envFile) set(name, value string) {
	if _, at := e.find(name); at >= 0 {
		from, to := at, at
		if quoted := strings.ContainsAny(e.after[at-1:at], `"'`); quoted && value[0] == '\'' {
			from, to = at-1, at+1 // the value brings its own quotation marks
		}
		e.after = e.after[:from] + value + e.after[to:]
		return
	}
	newline := "\n"
	if strings.Contains(e.after, "\r\n") {
		newline = "\r\n"
	}
	if e.after != "" && !strings.HasSuffix(e.after, "\n") {
		e.after += newline
	}
	e.after += name + "=" + value + newline
}

// save writes in place, which keeps the file's mode, owner and links. The file
// grows first, so that a full disk leaves it as it was.
func (e *envFile) save() error {
	if e.after == e.before {
		return nil
	}
	content, err := e.encoding.NewEncoder().Bytes([]byte(e.after))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(e.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	size := len(e.saved)
	if _, err = file.WriteAt(content[size:], int64(size)); err != nil {
		err = errors.Join(err, file.Truncate(int64(size)))
	} else if !bytes.Equal(content[:size], e.saved) {
		_, err = file.WriteAt(content[:size], 0)
	}
	return cmp.Or(err, file.Close())
}
