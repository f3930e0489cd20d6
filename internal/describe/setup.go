package describe

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

var serverNames = map[string]string{"postgres": "PostgreSQL", "mysql": "MySQL", "redis": "Redis", "sqlite": "SQLite"}

// Dependency says which server a dependency is, as in "DATABASE_URL: PostgreSQL at localhost:5432, database app".
func Dependency(d record.Dependency) string {
	words := d.Name + ": " + cmp.Or(serverNames[d.Type], d.Type, "a server")
	if d.Server != "" {
		words += " at " + d.Server
	}
	if d.Database != "" {
		words += ", database " + d.Database
	}
	if d.Remote {
		words += ", on another machine"
	}
	if d.Written {
		words += "; times in this run's own data may be moved"
	}
	if d.Unread != "" {
		words += "; cannot be looked into (" + d.Unread + ")"
	}
	return words
}

// OutputFiles names the files that hold what the processes wrote. They share a
// folder, so only the first has its whole path.
func OutputFiles(files []string) string {
	if len(files) < 2 {
		return strings.Join(files, "")
	}
	var others []string
	for _, file := range files[1:] {
		others = append(others, filepath.Base(file))
	}
	return files[0] + " (and beside it " + strings.Join(others, ", ") + ")"
}
