package diagnosis

import (
	"strings"
)

const (
	costLost    = "Such events are lost, while Sursa counts them as delivered."
	costBlocked = "The event fails all nine attempts and is lost, and blocks this webhook's queue for 65 hours."
	costAllFail = "Every delivery then fails, and the webhook pauses, until someone restarts the receiver."
	costAllLost = "Every later event is lost, while Sursa counts them all as delivered."
	costDeath   = "Each such request takes the receiver down, and Sursa sends a genuine one nine times."

	fixCrash = "Catch every exception in the handler and in the work after it, and answer 400 when the verification throws. " +
		"Node ends on an uncaught one."
	fixRelease = "Roll back, and give back the connection or lock that a request holds, on every path."
	fixLimiter = "Let the webhook route through the rate limiter, or send Retry-After in whole seconds."
	fixStandIn = "A client library may take our answer, {\"ok\":true}, for an error. If so, pass the calls on to a mock of your own with --outbound {}=URL."
)

var explanations = map[Problem]explanation{
	Hangs: {reach: OneScenario, Advice: Advice{
		Cause: "The receiver never answers this request.",
		Fix:   "Answer on every path, error handlers too. An exception in an async handler often leaves the request open.",
		Cost:  "Each such request holds a connection; a genuine one fails all nine attempts and blocks the queue for 65 hours.",
	}},
	Gone: {reach: Shared, Advice: Advice{
		Cause: "The receiver answered 410 Gone, which tells Sursa to disable the webhook.",
		Fix:   "Answer 410 only to stop deliveries for good.",
		Cost:  "One 410 to a real delivery, say after a wrong secret was deployed, disables the webhook and cancels all that waits.",
	}},
	Throws: {reach: Shared, Advice: Advice{
		Cause: "The receiver fails with {} instead of refusing: an exception escapes.",
		Fix:   "Catch what the verification throws and answer 400 or 401. Compare lengths in bytes before a constant-time comparison.",
		Cost:  "Anyone can make the handler throw, and forgeries look like outages in your monitoring.",
	}},
	Closes: {reach: Habit, Advice: Advice{
		Cause: "The receiver refuses by closing the connection, with no answer.",
		Fix:   "Answer 400 or 401 to a request that does not verify.",
		Cost:  "With a wrong secret deployed, Sursa's list of attempts shows network trouble and not the reason.",
	}},
	NoRefusal: {reach: Shared, Advice: Advice{
		Cause: "The receiver answers {}, which is not a refusal.",
		Fix:   "Answer 400 or 401 to a request that does not verify. Send 429 only with a Retry-After.",
		Cost:  "A delivery that fails to verify is hard to tell from other trouble in Sursa's list of attempts.",
	}},
	AskedForTime: {reach: Shared, Advice: Advice{
		Cause: "The receiver asked for more time than is waited out ({}), so it never gave its answer.",
		Fix:   "Retry-After is in seconds. If that is what you meant, raise --real-wait, or let the webhook route through the rate limiter.",
	}},
	Erratic: {reach: Shared, Advice: Advice{
		Cause: "The receiver fails now and then, whatever the event: the probe was played several times, and other requests failed each time.",
		Fix:   "Look in its log for the errors. Deadlocks and a pool that is too small are the usual causes.",
		Cost:  "Each failure holds up the webhook's queue for a minute or more.",
	}},

	DiedOfIt:   {Advice: Advice{Cause: "The receiver died of this probe.", Fix: fixCrash, Cost: costDeath}},
	DiedDuring: {Advice: Advice{Cause: "The receiver died here, or of its work on an earlier request.", Fix: fixCrash, Cost: costDeath}},
	Died: {Advice: Advice{
		Cause: "The receiver died after {}. No single request was seen to cause it.",
		Fix:   "Read its last output. Look for a count or a leak that builds up, and for a stored event that kills it again at each start.",
		Cost:  "Deliveries fail until it is started again, and the events in its hands may be lost.",
	}},
	Wedged: {Advice: Advice{
		Cause: "The receiver refuses even ordinary deliveries ({}) from here on.",
		Fix:   fixRelease,
		Cost:  costAllFail,
	}},
	WedgedMaybe: {Advice: Advice{
		Cause: "The receiver refuses even ordinary deliveries ({}) from here on. Either this request broke it, or it has worn out; check --exec can tell which.",
		Fix:   fixRelease,
		Cost:  costAllFail,
	}},
	WornOut: {Advice: Advice{
		Cause: "The receiver wore out after {}: it stopped accepting even ordinary deliveries. No single probe was seen to cause it.",
		Fix:   "Look for what builds up: connections, files or memory that a request does not give back. Duplicates and refusals often return early, without releasing.",
		Cost:  costAllFail,
	}},
	NewSecret: {Advice: Advice{
		Cause: "The receiver refuses every delivery ({}) since it was started with a new secret. It cannot read that secret, or does not take it from its environment.",
		Fix:   "Read the secret from SURSA_WEBHOOK_SECRET at each start. Decode it as base64url: a new one may have - and _ where the old one had none.",
		Cost:  "After the next rotation every delivery fails, and the webhook pauses.",
	}},
	Slowed: {Advice: Advice{
		Cause: "The receiver wore out after {}: ordinary deliveries, prompt at first, now take seconds.",
		Fix:   "Look for what builds up, such as connections that are not given back, or a scan that grows with each event.",
		Cost:  "Once an answer takes 10 seconds, every delivery fails.",
	}},
	Banned: {Advice: Advice{
		Cause: "After {}, some of them forged, the receiver began to refuse even ordinary deliveries, as a ban by address would. Its answers since prove nothing.",
		Fix:   "Turn the ban off for this test.",
	}},
	Throttled: {Advice: Advice{
		Cause: "The receiver is throttling: after {}. Even ordinary deliveries get no other answer, so the rest could not be tried.",
		Fix:   "Retry-After is in whole seconds. Let the webhook route through the rate limiter, or raise --real-wait to wait out a longer one.",
	}},
	Limiter: {reach: Habit, Advice: Advice{
		Cause: "A rate limiter answers {}.",
		Fix:   fixLimiter,
		Cost:  "A backlog trips the limiter, and each refusal costs a failed attempt and a minute or more.",
	}},
	Stalled: {reach: Shared, Advice: Advice{
		Cause: "From about this event on, the receiver answers 2xx and handles nothing: its worker has died, or is stuck on one event.",
		Fix:   "Look in its log. Catch errors for each event, set aside one that keeps failing, and never wait for a missing sequence.",
		Cost:  costAllLost,
	}},

	LeaksSecret: {Advice: Advice{
		Cause: "An answer holds the signing secret.",
		Fix:   "Refuse with a fixed text, turn debug pages off, and rotate the secret if this has ever been deployed.",
	}},
	LeaksSignature: {Advice: Advice{
		Cause: "A refusal quotes the signature that would have been right, so a forger has only to ask.",
		Fix:   "Refuse with a fixed text, keep the expected signature out of errors, and turn debug pages off.",
	}},
	LeaksTrace: {Advice: Advice{
		Cause: "A refusal holds a stack trace.",
		Fix:   "Catch what the verification throws, and answer with a fixed text.",
		Cost:  "Anyone can read your paths and libraries, and a debug page may show settings too.",
	}},
	PrintsSecret: {Advice: Advice{
		Cause: "The receiver prints the signing secret.",
		Fix:   "Leave it out of what is logged.",
		Cost:  "Whoever can read the logs can forge deliveries.",
	}},

	Lost: {Advice: Advice{
		Cause: "The receiver takes the event and never handles it, going by {}.",
		Fix:   "Look in its log for an error after the answer. If the event was handled, check that {} shows its id or its title, or raise --settle.",
		Cost:  costLost,
	}},
	LostAtRandom: {reach: Shared, Advice: Advice{
		Cause: "Events are lost at random, whatever they hold and in whatever order they come: the receiver answers 2xx and never handles some of them, while it handles others like them.",
		Fix:   "Look in its log for jobs that fail and are not tried again, for a queue that drops jobs, and for another consumer of the same queue.",
		Cost:  costLost,
	}},
	AnsweredWithPage: {reach: Shared, Advice: Advice{
		Cause: "The 2xx is a web page, and the event was not handled: a CSRF layer, a login or a catch-all route has answered in the handler's place.",
		Fix:   "Read the page above. Exempt the webhook route from that layer, and check the path in --to.",
		Cost:  costLost,
	}},
	Repeated: {Advice: Advice{
		Fix: "If the lines above show requests and not work done, the source is to blame: have --handled show only the work.",
	}},
	Doubled: {reach: Shared, Advice: Advice{
		Cause: "The receiver does the work twice for an event that came once and met no fault.",
		Fix:   "Look for a handler that is registered twice, or for workers that take the same job: claim it with one atomic statement.",
		Cost:  "Two messages, two rows or two charges, with nothing wrong on Sursa's side.",
	}},
	SameCall: {reach: Habit, Advice: Advice{
		Cause: "The receiver makes the same call to {} twice, for an event that came once, though the first call got its 200.",
		Fix:   "Look for two handlers that both make it. " + fixStandIn,
		Cost:  "Two messages or two charges, with nothing wrong on Sursa's side.",
	}},
	SameLines: {reach: Habit, Advice: Advice{
		Cause: "An ordinary event shows in --handled as {} identical lines, so its work may be done that often. That was taken to mean once.",
		Fix:   "If each line is work done, do it once, and check with --once 1. If one handling writes them all, say so with --once {}.",
		Cost:  "If each line is work done, every event is handled more than once.",
	}},
	RefusedYetDone: {reach: Shared, Advice: Advice{
		Cause: "The receiver refuses the request and handles its event all the same, or the source is a log that names refused events too.",
		Fix:   "If the lines above are work done, return right after the refusal, and store nothing before the verification. If not, have --handled show only the work.",
	}},
	Garbled: {Advice: Advice{
		Cause: "The receiver accepts the event, and keeps its text broken.",
	}},
	ReconcileFailed: {reach: Shared, Advice: Advice{
		Cause: "The command of --reconcile failed: {}.",
		Fix:   "Read its output. It finds the feed at $SURSA_API_URL/v1/webhook-events, with the bearer key $SURSA_API_KEY. The feed holds events of every type, without sequence, payload or test.",
	}},
	IgnoresFeedError: {Advice: Advice{
		Cause: "The feed answered {}, and the reconciler exited with 0 as if it had read to the end.",
		Fix:   "Check the status of each page. Try again, or exit with an error, and move a watermark only after the last page.",
		Cost:  "With an expired key the reconciliation does nothing for months, and its schedule shows green.",
	}},

	Swallowed: {reach: Shared, Advice: Advice{
		Cause: "The event could not be stored, and the receiver answered 2xx all the same: it swallows the error, or does not wait for the write.",
		Fix:   "Answer 2xx only after every write that the event needs has succeeded, COMMIT included, and 500 or 503 on any error.",
		Cost:  costLost,
	}},
	LostOnRetry: {reach: Shared, Advice: Advice{
		Cause: "The attempt failed half-way, and its retry was taken for a duplicate: the id is marked as seen apart from the work, or from queueing it.",
		Fix:   "Store the id and the work in one transaction, or store the whole event as pending and have a worker take up whatever is pending.",
		Cost:  costLost,
	}},
	LostByWorker: {reach: Shared, Advice: Advice{
		Cause: "The receiver had answered 2xx when the error came, and never came back to the event: it answers before the event is safe, or drops a job that failed, or marks it done.",
		Fix:   "Commit before you answer. Keep a job until its work has succeeded, and on an error leave it to be tried again.",
		Cost:  costLost,
	}},
	LostInCrash: {reach: Shared, Advice: Advice{
		Cause: "The receiver had answered 2xx when it was stopped, and did not take the event up again: it was only in memory, or taken off the queue, or left marked as being worked on.",
		Fix:   "Commit the event before you answer. Remove a job only after its work, and let a claim run out, so that a new process takes it up.",
		Cost:  "Every crash or deployment loses the events in hand, and Sursa never sends them again.",
	}},
	PartLost: {reach: Shared, Advice: Advice{
		Cause: "The rest of the event's work was done, but its card was never written: the error of that write is ignored, or the second try took the event for done.",
		Fix:   "Let the error of every write fail the job, and mark the event as done only once all its work has succeeded.",
		Cost:  "The card stays out of date until it changes again, and nothing tells you.",
	}},
	LostAtPop: {reach: Habit, Advice: Advice{
		Cause: "The queue library removes a job from Redis a moment before it notes that a worker has it, and the job was lost in that gap. No setting of the library closes it.",
		Fix:   "On a timer, queue again each event that has been stored for minutes and is not done. That takes a table of the events, if you have none.",
		Cost:  "A failover of Redis, or a crash, loses an event if it falls in those few milliseconds.",
	}},
	CallDropped: {reach: Shared, Advice: Advice{
		Cause: "The call to {} failed, and was never made again: its status or its error is ignored, or the job has no retries.",
		Fix:   "Treat anything but a 2xx as a failure (fetch and requests do not throw on a 503), and give the job retries: BullMQ and RQ make one attempt by default.",
		Cost:  "Whenever that service has a bad minute, its messages are lost for good.",
	}},
	GoneOnError: {reach: Shared, Advice: Advice{
		Cause: "The receiver answers 410 Gone to an error of its own, which tells Sursa to disable the webhook.",
		Fix:   "Answer 500 or 503, so that Sursa tries again.",
		Cost:  "One hiccup disables the webhook and cancels all that waits.",
	}},
	RefusedForGood: {reach: Shared, Advice: Advice{
		Cause: "All was mended and other events are accepted, but this one is refused for good: it was claimed, and nothing frees the claim.",
		Fix:   "Let a claim run out by itself, or make it part of the transaction that does the work.",
		Cost:  costBlocked,
	}},
	NeverRecovers: {reach: Shared, Advice: Advice{
		Cause: "All was mended, and the receiver still refuses ordinary deliveries: a connection is never opened again, or never given back to its pool.",
		Fix:   "Use a pool that replaces broken connections, and release each one in a finally block. If it needs longer, raise --settle.",
		Cost:  costAllFail,
	}},
	NeverResumes: {reach: Shared, Advice: Advice{
		Cause: "All was mended, and the receiver answers 2xx and handles nothing: its worker's loop has ended on the error, or never connects again.",
		Fix: "Catch errors inside the loop, and connect again; or let the process end, so that it is restarted. " +
			"Celery 5.2 may need --without-mingle --without-gossip --without-heartbeat.",
		Cost: costAllLost,
	}},
	StaysDown: {reach: Shared, Advice: Advice{
		Cause: "The receiver ended when its dependency failed, and did not come back.",
		Fix:   "Handle the connection's errors, idle ones too, as with pool.on('error') in Node. If a supervisor restarts it in production, test it with --exec.",
		Cost:  costAllFail,
	}},
	EndsOnError: {reach: Shared, Advice: Advice{
		Cause: "A process of the receiver ended when its dependency failed. It was started again, as a supervisor would.",
		Fix:   "Handle the connection's errors, idle ones too, as with pool.on('error') in Node. If a queue library ends the process itself, have a supervisor start it again after any exit, status 0 too.",
		Cost:  "Each hiccup of that server takes the receiver down until something restarts it.",
	}},
	RepeatsOnFault: {Advice: Advice{
		Cause: "After a fault, the receiver did work again that it had done and not yet recorded.",
		Fix:   "Record that the work is done right after it. If the outside service honours an Idempotency-Key, send the event's id as that, and say so with --idempotent.",
		Cost:  "A crash or a lost connection now and then doubles a message or a row.",
	}},
	RepeatsInStore: {Advice: Advice{
		Cause: "After a fault, the receiver wrote an event's work a second time to what --handled reads. Unlike a repeated outside call, a repeated write can always be prevented.",
		Fix:   "Write the work and mark the job as done in one transaction, or give the work's row a unique key on the event's id.",
		Cost:  "A crash or a lost connection now and then doubles a row.",
	}},
	WaitsForCall: {Advice: Advice{
		Cause: "The answer to Sursa waits for the call to {}.",
		Fix:   "Store the event, answer, and make the call from a worker.",
	}},
	AnswersEarly: {reach: Shared, Advice: Advice{
		Cause: "The receiver answers before the event is safe: the 2xx came while its first write or COMMIT was still waiting.",
		Fix:   "Wait for the write and its COMMIT, and only then answer.",
		Cost:  "Every crash, deployment or failed write loses the events in hand, and Sursa never sends them again.",
	}},
	QueuedEarly: {reach: Shared, Advice: Advice{
		Cause: "The job is queued before COMMIT. A worker took it up while the transaction was still open, did not find the event, and never came back to it.",
		Fix:   "Queue the job after the commit (on_commit in Django, after_commit in Rails), or in the same transaction if the queue is in that database.",
		Cost:  "Whenever a commit is slower than the worker, the event is lost, while Sursa counts it as delivered.",
	}},
	LostInRace: {Advice: Advice{
		Cause: "Two handlings overlapped, and the event was dropped: one most likely failed on the other's row or lock, and was not tried again.",
		Fix:   "Write with an upsert (INSERT ... ON CONFLICT), and try a job again after a conflict or a deadlock.",
		Cost:  costLost,
	}},
	PassesOnRefusal: {Advice: Advice{
		Cause: "When {} refuses a call, the receiver refuses the delivery.",
		Fix:   "Store the event, answer 2xx, and make the call from a worker.",
		Cost:  costBlocked,
	}},
	BlockedByRefusal: {Advice: Advice{
		Cause: "A call that {} refuses for good is tried again and again, and every later event waits behind it.",
		Fix:   "Set a job aside after a 4xx other than 408 and 429, or put it back with a delay and go on to the next.",
		Cost:  "One message that the service will never take stops the work on all later events.",
	}},

	LacksFlag: {Advice: Advice{Cause: "Part of it cannot be observed without {}.", Fix: "Run it with {}."}},
	Blind: {reach: Shared, Advice: Advice{
		Cause: "{} did not show the id or the title of a control event.",
		Fix:   "Check what {} reads. If the receiver handles only some types, name them with --events.",
	}},
	Anonymous: {reach: Shared, Advice: Advice{
		Cause: "The receiver calls the outside service, but with neither the event's id nor its title, so the calls cannot be counted.",
		Fix:   "Send the event's id in a header of the call, such as X-Event-Id. Or give --handled.",
	}},
	Shrank: {reach: Shared, Advice: Advice{
		Cause: "The source of --handled shrank: events that it had shown are gone from it, so what it does not show proves nothing.",
		Fix:   "Give the whole log and not its tail, turn rotation off for this test, and keep it across a restart.",
	}},
	LogsRequests: {reach: Shared, Advice: Advice{
		Cause: "--handled names an event for its duplicate, or for its refusal, as a log of requests does. The work cannot be counted in it.",
		Fix:   "If the lines above are work done, verify and skip duplicates before it. If not, have the source show only the work, as in --handled 'cmd:grep handled app.log'.",
	}},
	Unobserved: {reach: Shared, Advice: Advice{Cause: "{}", Fix: "Mend that, and run this again."}},
	NoTraffic: {reach: Shared, Advice: Advice{
		Cause: "The receiver has sent nothing through {}, so breaking it would show nothing.",
		Fix:   "Check that the receiver reads {} from its environment, and neither loads its own .env over it nor caches its configuration. If only some types of event use it, put one of them first in --events.",
	}},
	NoPoints: {reach: Shared, Advice: Advice{
		Cause: "An event causes no operation in {} that idling does not, so there was no point to aim at.",
		Fix:   "Leave it out of --dependency if events are not stored there.",
	}},
	NeverFired: {Advice: Advice{
		Cause: "The event's handling never came to the point of the fault, so nothing was tried.",
		Fix:   "sursa-sim trace lists the points. Use at: every to try them all.",
	}},
	OutOfReach: {reach: Shared, Advice: Advice{
		Cause: "The receiver runs out of our reach, as in a container, so it cannot be crashed.",
		Fix:   "Have --exec run the receiver itself.",
	}},
	StandIn: {reach: Shared, Advice: Advice{
		Cause: "The receiver keeps making the same call to {}, though each gets its 200. It may not accept our stand-in's answer, so its calls cannot be counted.",
		Fix:   fixStandIn,
	}},
	BrokeNothing: {reach: Shared, Advice: Advice{
		Cause: "The hook break was not seen to break anything: the receiver went on as usual until mend.",
		Fix:   "Have it stop the server, or hold a lock. chmod does nothing to a file that is open already.",
	}},
	SecretNotTaken: {Advice: Advice{
		Cause: "The receiver was started with another secret, and still accepts the old one. It does not take its secret from the environment.",
		Fix:   "Give it a secret that has - and _, and give the same one with --secret.",
	}},
	GarbledInOne: {Advice: Advice{
		Cause: "One source shows the title whole and another garbled. Either that table cannot hold these characters, or the source's command prints them badly.",
		Fix:   "Have the command print UTF-8. The clients of MySQL and MariaDB need --default-character-set=utf8mb4.",
	}},
	NoTitle: {Advice: Advice{
		Cause: "No source shows the event's title, so its text could not be compared.",
		Fix:   "Have --state show each card's title.",
	}},
	PassedOver: {Advice: Advice{Cause: "{}"}},
}

// Forgetful is the advice for a duplicate that was handled again, where the scenario has none.
var Forgetful = Advice{
	Cause: "The receiver handled an event again that it had seen before: it has forgotten the id, or never kept it.",
	Fix:   "Keep each id in the database under a unique key, for 30 days or more, and do the work only when the insert adds a row.",
	Cost:  "A retry or a redelivery does the work a second time.",
}

// Rewound is the advice for a card that holds an older event, where the scenario has none.
var Rewound = Advice{
	Cause: "The card does not hold its newest event: an older one, or a duplicate of one, has overwritten it, or the newest was dropped.",
	Fix:   "Store each card's sequence or created_at with the card, and with an archived card's tombstone. Apply an event only if it is not older.",
	Cost:  "A card stays wrong, or comes back from the archive, and nothing tells you.",
}

// CheckThenAct is the advice for an event that was handled twice when a copy came during a hold.
var CheckThenAct = Advice{
	Cause: "A copy that came while the event was in hand was handled too: the receiver looks for the id and records it in two steps, keeps ids or locks in one process only, or has no check.",
	Fix:   "Let the database decide, with a unique key and one INSERT ... ON CONFLICT DO NOTHING, and do the work only if that adds a row.",
}

// Overtaken is the advice for a card whose older event was held, and then overwrote the newer.
var Overtaken = Advice{
	Cause: "Two workers had the card at once, with no lock between them: the older event passed its check of age, the newer one was saved, and the older then overwrote it.",
	Fix:   "Compare and write in one statement (UPDATE ... WHERE sequence <= ?), or lock the card in the database from the read until the write.",
}

// OrAPage goes with a forgery whose 2xx is a web page, and so may not be the handler's.
var OrAPage = Advice{
	Cause: "The 2xx is a web page, so a CSRF layer, a login or a catch-all route may have answered in the handler's place. If not:",
	Fix:   "Read the page above. Exempt the webhook route from that layer, and check the path in --to. If the page is the handler's own:",
}

// OrTheWorker goes with Swallowed where it is unknown whether the answer needed what was down.
const OrTheWorker = "If it did store the event somewhere else, its worker dropped the job that failed."

// OrTheStandIn goes with an error that came after a call to a service had got its 200.
func OrTheStandIn(service string) Advice {
	return Advice{Cause: "It had just called " + service + ".", Fix: strings.ReplaceAll(fixStandIn, "{}", service)}
}
