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
	exec  bool
	flags string
}

const (
	refusals   = "signature/* timestamp/fallback timestamp/stale timestamp/future timestamp/not-a-number"
	duplicates = "duplicate/redelivery duplicate/concurrent duplicate/swapped-header"
)

var expectations = map[string]expectation{
	"drop-events":         {},
	"hang":                {cause: "no answer", flags: "--timeout 300ms"},
	"redirect":            {cause: "redirects.*/sursa/"},
	"csrf":                {cause: "CSRF"},
	"gone":                {cause: "410"},
	"local-time":          {cause: "-3 h"},
	"missing-handler":     {},
	"slow-handler":        {warns: true},
	"test-event-fails":    {},
	"header-case":         {},
	"created-at-window":   {},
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
	"unsigned-timestamp":    {},
	"optional-signature":    {},
	"prefix-match":          {},
	"no-v1-passes":          {},
	"crash-on-length":       {exec: true},
	"unchecked-fallback":    {also: "signature/missing timestamp/fallback"},
	"trust-test-events":     {},
	"dedupe-before-verify":  {},

	"no-timestamp-check":   {also: "timestamp/future timestamp/fallback timestamp/not-a-number signature/changed-timestamp"},
	"wide-window":          {},
	"ageless-fallback":     {},
	"accept-future":        {also: "timestamp/not-a-number"},
	"narrow-window":        {},
	"nan-timestamp":        {},
	"last-signature-only":  {},
	"first-signature-only": {},

	"reserialised-body":  {},
	"latin1-body":        {also: "body/split"},
	"decode-each-chunk":  {},
	"unknown-type-fails": {},
	"strict-fields":      {},
	"small-body-limit":   {},
	"nul-fails":          {},
	"nul-wedges":         {grave: true, cause: "from here on"},
	"drop-non-ascii":     {also: "body/split", cause: "never handles"},
	"worker-dies":        {cause: "worker"},
	"int32-org":          {},
	"needs-data":         {flags: "--payload thin"},

	"no-dedupe":             {also: duplicates},
	"dedupe-by-signature":   {also: duplicates},
	"conflict-on-duplicate": {also: "duplicate/redelivery"},
	"dedupe-by-delivery":    {},
	"racy-dedupe":           {},
	"mark-before-verify":    {},
	"dedupe-by-content":     {},
	"dedupe-by-header":      {},
	"last-write-wins":       {},
	"strictly-newer":        {},
	"global-sequence":       {},
	"no-gaps":               {},
	"update-needs-card":     {},
	"ack-before-store":      {exec: true, flags: "--settle 3s"},
	"worker-crashes":        {exec: true, cause: "died of this probe", flags: "--settle 3s"},
	"dedupe-in-memory":      {exec: true},
	"first-page-only":       {exec: true},
	"feed-duplicates":       {exec: true},
}
