package protocol

import (
	"strings"
	"testing"
)

func TestShapesOfRedisCommands(t *testing.T) {
	for command, want := range map[string]string{
		"SET seen:evt_0a1b hunter2 NX":                                  "SET seen:evt_?",
		"SETEX celery-task-meta-abcdefab-aaaa-4bbb-8ccc-abcdefabcdef 1": "SETEX celery-task-meta-?",
		"HSET {bull:webhookDeliveries}:17:lock a b":                     "HSET {bull:webhookDeliveries}:?:lock",
		"DEL rq:job:1 rq:job:2 rq:queue:default":                        "DEL rq:job:? rq:queue:default",
		"GET user:ann@example.com":                                      "GET user:?",
		"GET session:QxWvRtYpLmKj":                                      "GET session:?",
		"MSET a hunter2 b hunter2":                                      "MSET a b",
		"BLMOVE a b LEFT RIGHT 0":                                       "BLMOVE a b",
		"XREADGROUP GROUP g me BLOCK 5 STREAMS a b > >":                 "XREADGROUP a b",
		"XGROUP create a g $":                                           "XGROUP CREATE a",
		"EVALSHA ABCDEF0123 1 a hunter2":                                "EVALSHA abcdef0 a",
		"CONFIG SET requirepass hunter2":                                "CONFIG SET",
		"MIGRATE host 1 a 0 5 AUTH hunter2":                             "MIGRATE",
		"ECHO hunter":                                                   "ECHO",
		"HUNTER2 a":                                                     "?",
	} {
		words := strings.Fields(command)
		if got := readRedis(words[0], words[1:]).Shape; got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}
