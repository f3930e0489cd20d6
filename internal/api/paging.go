package api

import (
	"strconv"
	"strings"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// paging is the part of a list that a call asks for.
type paging struct {
	limit int
	after int64
}

const cursorPrefix = "cur_"

func (c *call) paging() (p paging, err error) {
	p.limit = defaultLimit
	if limit := c.query.Get("limit"); limit != "" {
		p.limit, err = strconv.Atoi(limit)
		if err != nil || p.limit < 1 || p.limit > maxLimit {
			return p, invalid.errorf("limit must be a whole number from 1 to %d, not %.40q", maxLimit, limit)
		}
	}
	if cursor := c.query.Get("cursor"); cursor != "" {
		digits, ok := strings.CutPrefix(cursor, cursorPrefix)
		p.after, err = strconv.ParseInt(digits, 36, 64)
		if err != nil || !ok || p.after < 0 {
			return p, invalid.errorf("cursor must be the next_cursor of an earlier page, not %.40q", cursor)
		}
	}
	return p, nil
}

// cutPage takes up to limit+1 items and returns the page and its next_cursor, which
// is nil on the last one.
func cutPage[T any](items []T, limit int, position func(T) int64) ([]T, *string) {
	if len(items) <= limit {
		return items, nil
	}
	cursor := cursorPrefix + strconv.FormatInt(position(items[limit-1]), 36)
	return items[:limit], &cursor
}
