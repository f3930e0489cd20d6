package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sursa-sim/sursa-sim/sender"
)

// code is a kind of refusal.
type code struct {
	status int
	name   string
}

var (
	badJSON      = code{http.StatusBadRequest, "invalid_json"}
	badRequest   = code{http.StatusBadRequest, "invalid_request"}
	unauthorized = code{http.StatusUnauthorized, "unauthorized"}
	forbidden    = code{http.StatusForbidden, "forbidden"}
	notFound     = code{http.StatusNotFound, "not_found"}
	wrongMethod  = code{http.StatusMethodNotAllowed, "method_not_allowed"}
	conflict     = code{http.StatusConflict, "conflict"}
	keyReused    = code{http.StatusConflict, "idempotency_conflict"}
	tooLarge     = code{http.StatusRequestEntityTooLarge, "too_large"}
	invalid      = code{http.StatusUnprocessableEntity, "invalid_value"}
	overLimit    = code{http.StatusUnprocessableEntity, "limit_exceeded"}
	rateLimited  = code{http.StatusTooManyRequests, "rate_limited"}
	unavailable  = code{http.StatusServiceUnavailable, "unavailable"}
	notStored    = code{http.StatusInsufficientStorage, "not_stored"}
)

// codeOf returns the code for a status that a script asks for.
func codeOf(status int) code {
	for _, c := range []code{badRequest, unauthorized, forbidden, notFound, wrongMethod, conflict, tooLarge, invalid, rateLimited, unavailable} {
		if c.status == status {
			return c
		}
	}
	if status >= http.StatusInternalServerError {
		return code{status, "server_error"}
	}
	return code{status, badRequest.name}
}

// refusal is an error with the status and code that the client gets.
type refusal struct {
	code
	message string
}

func (r *refusal) Error() string { return r.message }

func (c code) errorf(format string, args ...any) error {
	return &refusal{c, fmt.Sprintf(format, args...)}
}

func missing(what, id string) error { return notFound.errorf("there is no %s %.100q", what, id) }

// refuse turns any error into a reply.
func refuse(err error) reply {
	var r *refusal
	switch {
	case errors.As(err, &r):
	case errors.Is(err, sender.ErrNoWebhook):
		r = &refusal{notFound, err.Error()}
	case errors.Is(err, sender.ErrDisabled):
		r = &refusal{conflict, err.Error() + ": resume it first"}
	case errors.As(err, new(*storeError)):
		r = &refusal{notStored, "the change was not stored, and the server is stopping: " + err.Error()}
	default:
		r = &refusal{unavailable, "the server is stopping: " + err.Error()}
	}
	return reply{r.status, map[string]map[string]string{"error": {"code": r.name, "message": r.message}}}
}
