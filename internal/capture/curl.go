package capture

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

var (
	// curlStart fits text whose first command, after any comments and a prompt, is
	// curl or feeds it.
	curlStart = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:\$ +)?(?:curl(?:\.exe)?|printf|echo|cat)\s`)
	// curlOption has the name of an option that gives a header or the body, and the
	// value if that is in the same word. Switches such as -sS may come before it.
	curlOption = regexp.MustCompile(`(?s)^(?:-[fgikLsSv]*([Hd])|--(header|json|data(?:-raw|-binary|-ascii)?)(?:=|$))(.*)`)

	errNeedsShell = errors.New("a header or the body of this curl command comes from a variable, a file or another command: " +
		"write it out in the command, or give the body's file to verify --body with -H, or to send --raw")
)

// curl reads the requests of curl commands for a POSIX shell. It runs nothing,
// and reads no file or variable that they name.
func (s *Scanner) curl(source string) error {
	script, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		var at syntax.ParseError
		errors.As(err, &at) // its text may quote a credential
		return fmt.Errorf("%s:%d: this is not a whole command for a POSIX shell: check its quotation marks, or copy it as cURL for bash", s.name, max(at.Pos.Line(), 1))
	}
	for _, statement := range script.Stmts {
		var input *syntax.Stmt
		if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
			statement = pipe.X
			if arguments(pipe.Y, "curl") != nil {
				input, statement = pipe.X, pipe.Y
			}
		}
		args := arguments(statement, "curl")
		if args == nil {
			continue
		}
		where := fmt.Sprintf("%s:%d", s.name, statement.Pos().Line())
		headers, body, err := curlRequest(args, input)
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := s.emitParts(where, headers, body); err != nil {
			return err
		}
	}
	return nil
}

// arguments returns the arguments of a statement that calls program, or else nil.
func arguments(statement *syntax.Stmt, program string) []*syntax.Word {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	words := call.Args
	if len(words) > 0 && words[0].Lit() == "$" { // a prompt that was copied too
		words = words[1:]
	}
	if len(words) == 0 || strings.TrimSuffix(words[0].Lit(), ".exe") != program {
		return nil
	}
	return words[1:]
}

// curlRequest returns what curl would send. Input, if not nil, is piped into it.
func curlRequest(args []*syntax.Word, input *syntax.Stmt) (record.Headers, string, error) {
	var headers record.Headers
	var data []string
	for i := 0; i < len(args); i++ {
		word, err := wordText(args[i])
		if err != nil && curlOption.MatchString(firstLiteral(args[i])) {
			return nil, "", err
		}
		option := curlOption.FindStringSubmatch(word)
		if option == nil {
			continue // the URL and the other options do not matter
		}
		name, value := option[1]+option[2], option[3]
		if value == "" && i+1 < len(args) {
			i++
			value, err = wordText(args[i])
		}
		switch {
		case err != nil, name == "data-raw":
		case value == "@-" && name == "data-binary" && input != nil:
			value, err = printed(input)
		case strings.HasPrefix(value, "@"):
			err = errNeedsShell
		}
		if err != nil {
			return nil, "", err
		}
		if name == "H" || name == "header" {
			headers = appendCurlHeader(headers, value)
		} else {
			data = append(data, value)
		}
	}
	switch {
	case data == nil:
		return nil, "", errors.New("this curl command has no body in -d, --data-raw, --data-binary or --json. If it is for Windows, copy it as cURL for bash")
	case len(headers) > maxHeaders:
		return nil, "", errManyHeaders
	}
	return headers, strings.Join(data, "&"), nil
}

// appendCurlHeader follows curl: "Name;" is an empty header, and "Name:" is none.
func appendCurlHeader(headers record.Headers, line string) record.Headers {
	name, value, hasColon := strings.Cut(line, ":")
	value = strings.Trim(value, blank)
	if value == "" && (hasColon || !strings.HasSuffix(name, ";")) {
		return headers
	}
	return append(headers, record.Header{Name: strings.Trim(name, blank+";"), Value: value})
}

// firstLiteral returns the unquoted text with which a word begins.
func firstLiteral(word *syntax.Word) string {
	if literal, ok := word.Parts[0].(*syntax.Lit); ok {
		return literal.Value
	}
	return ""
}

// wordText returns what a shell would make of a word. The only command that it
// may hold is printf, which our own commands use for control characters.
func wordText(word *syntax.Word) (string, error) {
	plain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			if node.Dollar {
				mendBrowserEscapes(node)
			}
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ProcSubst:
			plain = false
		}
		return plain
	})
	if !plain {
		return "", errNeedsShell
	}
	config := &expand.Config{CmdSubst: func(out io.Writer, command *syntax.CmdSubst) error {
		if len(command.Stmts) != 1 {
			return errNeedsShell
		}
		output, err := printed(command.Stmts[0])
		if err == nil {
			_, err = io.WriteString(out, output)
		}
		return err
	}}
	value, err := expand.Literal(config, word)
	if err != nil {
		return "", errNeedsShell
	}
	return value, nil
}

// printed returns the output of a printf command.
func printed(statement *syntax.Stmt) (string, error) {
	var args []string
	for _, word := range arguments(statement, "printf") {
		arg, err := wordText(word)
		if err != nil {
			return "", err
		}
		args = append(args, arg)
	}
	if args == nil {
		return "", errNeedsShell
	}
	output, used, err := expand.Format(nil, args[0], args[1:])
	if err != nil || used < len(args)-1 {
		return "", errNeedsShell
	}
	return output, nil
}
