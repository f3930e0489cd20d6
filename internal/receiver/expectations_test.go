package receiver_test

// expectation is what check must say of a flaw, beyond failing the probe that
// it is aimed at.
type expectation struct {
	// also lists the other probes that fail, as globs.
	also string
	// cause is a pattern for the cause given by the flaw's own probe.
	cause string
	// warns is set when even a required probe only warns.
	warns bool
	// grave is set when even an advised probe fails.
	grave bool
	// undecided is set when the probe can give no verdict.
	undecided bool
	// exec and services ask for more set-up than the flaw's probe would get.
	exec, services bool
	flags          string
	// skip lists probes that are left out.
	skip string
}

const (
	refusals   = "signature/* timestamp/fallback timestamp/stale timestamp/future timestamp/not-a-number"
	duplicates = "duplicate/redelivery duplicate/concurrent duplicate/swapped-header"
)

var expectations = map[string]expectation{
	"drop-archived":       {flags: "--events card.published,card.archived"},
	"wears-out":           {cause: "wore out after 60 requests"},
	"bans-sender":         {undecided: true, cause: "ban"},
	"throttles":           {undecided: true, cause: "throttling.*no Retry-After"},
	"hang":                {cause: "no answer", flags: "--timeout 300ms"},
	"redirect":            {cause: "redirects.*/sursa/"},
	"csrf":                {cause: "CSRF"},
	"gone":                {cause: "410"},
	"local-time":          {cause: "-3 h"},
	"slow-handler":        {warns: true},
	"crash-on-disconnect": {exec: true},

	"other-secret":       {cause: "different secrets"},
	"undecoded-key":      {cause: "without decoding"},
	"whole-secret":       {cause: "the whole secret"},
	"dropped-characters": {cause: "- and _ dropped"},
	"cut-secret":         {cause: "second _"},
	"no-id":              {cause: "leaving out the webhook-id"},
	"body-only":          {cause: "only the body"},
	"hex-signature":      {cause: "hex instead"},
	"milliseconds":       {cause: "milliseconds"},
	"python-json":        {cause: "Python"},
	"php-json":           {cause: "PHP"},
	"secret-newline":     {cause: "trailing newline"},
	"legacy-no-prefix":   {cause: "without whsec_"},
	"legacy-decoded-key": {cause: "decoded secret"},

	"no-verification":       {also: refusals},
	"refuse-with-200":       {also: refusals},
	"refuse-with-410":       {also: refusals, cause: "410"},
	"refuse-with-500":       {also: refusals, warns: true},
	"store-before-verify":   {also: "signature/changed-* signature/missing signature/malformed signature/downgrade timestamp/fallback timestamp/stale timestamp/future timestamp/not-a-number", cause: "all the same"},
	"empty-previous-secret": {cause: "empty"},
	"length-only":           {also: "signature/*"},
	"crash-on-length":       {exec: true},
	"unchecked-fallback":    {also: "signature/missing timestamp/fallback"},

	"no-timestamp-check": {also: "timestamp/future timestamp/fallback timestamp/not-a-number signature/changed-timestamp"},
	"accept-future":      {also: "timestamp/not-a-number"},

	"latin1-body":    {also: "body/split"},
	"nul-wedges":     {grave: true, cause: "from here on"},
	"drop-non-ascii": {also: "body/split", cause: "never handles"},
	"worker-dies":    {cause: "worker"},
	"needs-data":     {flags: "--payload thin"},

	"no-dedupe":             {also: duplicates},
	"dedupe-by-signature":   {also: duplicates},
	"conflict-on-duplicate": {also: "duplicate/redelivery"},
	"ack-before-store":      {cause: "only in memory"},
	"worker-crashes":        {exec: true, cause: "died of this probe"},
	"feed-duplicates":       {also: "dependency/repeat"},

	"leak-stack-trace": {warns: true, cause: "stack trace"},
	"plain-base64":     {exec: true, cause: "standard base64", flags: "--secret whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"},
	"unset-secret":     {exec: true},
	"empty-secret":     {exec: true},
	"retries-404":      {grave: true, cause: "stuck on one event"},

	"gone-on-error":     {also: "dependency/cut", cause: "410"},
	"swallow-errors":    {also: "dependency/cut", cause: "swallows"},
	"unchecked-commit":  {cause: "COMMIT|swallows"},
	"seen-before-store": {also: "crash/mid-work", cause: "marked as seen"},
	// Only a kill at a message is sure to find a gap of 5 ms on a busy machine.
	"claim-outlives-kill": {services: true, cause: "marked as seen"},
	"drop-failed-job":     {cause: "marks it done"},
	"never-reconnects":    {also: "dependency/cut", cause: "never opened again"},
	// On a busy machine the other faults can outlast its 50 ms too, and then catch it by luck.
	"impatient-answer":      {cause: "answers before", skip: "dependency/cut,dependency/down,dependency/error,crash"},
	"error-means-duplicate": {cause: "swallows"},
	// Two instances of this receiver do not share what they have handled.
	"removes-queue":      {cause: "shutdown removes", skip: "duplicate,order,dependency,outbound"},
	"retries-400":        {cause: "SURSA_DEMO_CHAT"},
	"few-retries":        {cause: "gives a call up"},
	"ignore-call-status": {cause: "SURSA_DEMO_CHAT failed"},
}
