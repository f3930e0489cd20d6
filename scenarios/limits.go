package scenarios

import "time"

const (
	// maxFile is the largest scenario file, in bytes.
	maxFile = 4 << 20
	// maxErrors bounds the faulty files that one error lists.
	maxErrors = 20

	// A scenario keeps its events and their attempts until it ends.
	maxEvents     = 200_000
	maxEventBytes = 512 << 20

	maxWebhooks = 100
	maxWorkers  = 100
	maxCopies   = 100
	maxGap      = 1_000_000
	maxPage     = 1000
	maxMessage  = 1000
	// maxTimes bounds handled and calls, and maxPlace stage and order.
	maxTimes = 1000
	maxPlace = 1_000_000
	maxSleep = time.Hour
	// maxElapse keeps a stored time near enough to now to be recognised as one.
	maxElapse = 50 * 24 * time.Hour
)
