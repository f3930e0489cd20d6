package record

import "github.com/sursa-sim/sursa-sim/internal/shell"

// ShellQuote returns s as one word for a POSIX shell.
func ShellQuote(s string) string { return shell.Quote(s) }

// Argument returns s as one word for this system's shell.
func Argument(s string) string { return shell.Argument(s) }
