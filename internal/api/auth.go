package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// role is what a key may do. Each includes those before it.
type role int

const (
	anyone role = iota
	reader
	admin
)

// roleOf compares digests, so that the time it takes reveals nothing of a key or its length.
func (s *Server) roleOf(r *http.Request) role {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	key = strings.TrimSpace(key)
	if key == "" || !strings.EqualFold(scheme, "Bearer") {
		return anyone
	}
	sent := sha256.Sum256([]byte(key))
	is := func(key string) bool {
		known := sha256.Sum256([]byte(key))
		return subtle.ConstantTimeCompare(sent[:], known[:]) == 1
	}
	switch isAdmin, isReader := is(s.config.AdminKey), is(s.config.ReadKey); {
	case isAdmin:
		return admin
	case isReader:
		return reader
	}
	return anyone
}
