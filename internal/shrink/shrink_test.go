package shrink

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func needing(needed ...int) Test[[]int] {
	return func(items []int) (bool, error) {
		return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(items, n) }), nil
	}
}

func TestListKeepsJustWhatIsNeeded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		items := random.Perm(1 + random.IntN(40))
		count := 1 + random.IntN(4)
		needed := slices.DeleteFunc(slices.Clone(items), func(n int) bool { return n >= count })
		if got, err := List(items, needing(needed...)); err != nil || !slices.Equal(got, needed) {
			t.Fatalf("%v gave %v, %v; want %v", items, got, err, needed)
		}
	}
}

func TestListGoesOnWhenOneRemovalAllowsAnother(t *testing.T) {
	// 3 can go only once 1 has gone.
	got, _ := List([]int{1, 2, 3}, func(items []int) (bool, error) {
		return slices.Contains(items, 2) && (slices.Contains(items, 3) || !slices.Contains(items, 1)), nil
	})
	if !slices.Equal(got, []int{2}) {
		t.Errorf("got %v", got)
	}
}

func TestAnErrorLeavesTheSmallestSoFar(t *testing.T) {
	stop, tries := errors.New("stop"), 0
	got, err := List([]int{0, 1, 2, 3}, func([]int) (bool, error) {
		tries++
		if tries > 1 {
			return false, stop
		}
		return true, nil
	})
	if !errors.Is(err, stop) || !slices.Equal(got, []int{0, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLeast(t *testing.T) {
	for limit, want := range map[int]int{0: 1, 5: 5, 6: 10, 51: 70} {
		got, _ := Least([]int{1, 5, 10, 50, 100}, 70, func(n int) (bool, error) { return n >= limit, nil })
		if got != want {
			t.Errorf("from %d on: got %d, want %d", limit, got, want)
		}
	}
}

func TestOneEndsOnTheCulprit(t *testing.T) {
	items := []int{0, 1, 2, 3, 4, 5, 6}
	for culprit := range len(items) + 1 {
		var tried [][]int
		found, _ := One(items, func(some []int) (bool, error) {
			tried = append(tried, some)
			return slices.Contains(some, culprit), nil
		})
		if found != (culprit < len(items)) || len(tried) > 4 || found && !slices.Equal(tried[len(tried)-1], []int{culprit}) {
			t.Errorf("%d: found %v after %v", culprit, found, tried)
		}
	}
}
