// Package shrink makes a failing input smaller, by delta debugging. It knows nothing
// of what is tried: a Test says whether a candidate still fails.
package shrink

import (
	"cmp"
	"slices"
)

// Test reports whether a candidate still fails. An error ends the search, which
// returns it with the smallest input that is known to fail.
type Test[T any] func(candidate T) (fails bool, err error)

// List returns a part of items, in their order, that still fails and from which no
// one item can be left out. It takes it that items fails and that nothing does not.
func List[T any](items []T, fails Test[[]T]) ([]T, error) {
	for size := (len(items) + 1) / 2; ; size = (size + 1) / 2 {
		before := len(items)
		var err error
		items, err = dropRuns(items, size, fails)
		if err != nil || size <= 1 && len(items) == before {
			return items, err
		}
	}
}

// dropRuns tries to do without each run of that many items. It begins at the end,
// since what follows a failure has no part in it.
func dropRuns[T any](items []T, size int, fails Test[[]T]) ([]T, error) {
	for end := len(items); end > 0; end -= size {
		rest := slices.Concat(items[:max(end-size, 0)], items[end:])
		if len(rest) == 0 {
			continue
		}
		failed, err := fails(rest)
		if err != nil {
			return items, err
		}
		if failed {
			items = rest
		}
	}
	return items, nil
}

// Least returns the first of some rising values that still fails, or known if none
// below that does. It takes it that a value fails if a smaller one does.
func Least[T cmp.Ordered](values []T, known T, fails Test[T]) (T, error) {
	below, _ := slices.BinarySearch(values, known)
	values = values[:below]
	for len(values) > 0 {
		middle := len(values) / 2
		failed, err := fails(values[middle])
		switch {
		case err != nil:
			return known, err
		case failed:
			known, values = values[middle], values[:middle]
		default:
			values = values[middle+1:]
		}
	}
	return known, nil
}

// One finds, by halving, an item that fails by itself. That item is the last that it
// tries. It needs fewer tries than List, and finds nothing where it takes two to fail.
func One[T any](items []T, fails Test[[]T]) (found bool, err error) {
	for len(items) > 0 {
		half := (len(items) + 1) / 2
		failed, err := fails(items[:half])
		switch {
		case err != nil:
			return false, err
		case !failed:
			items = items[half:]
		case half == 1:
			return true, nil
		default:
			items = items[:half]
		}
	}
	return false, nil
}
