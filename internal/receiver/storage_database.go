package receiver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
)

const (
	inboxTable   = "inbox"   // the key of every event
	jobsTable    = "jobs"    // the events that wait for the worker
	effectsTable = "effects" // the work that was done, in order
)

// databaseStorage writes each entry to a demodb server in one transaction.
type databaseStorage struct {
	client *demodb.Client
	// effects counts the rows under each name. The count is part of a row's
	// key, so that a write whose commit went unanswered is safe to repeat.
	effects map[string]int
}

func openDatabase(address string, dial func(string) (net.Conn, error)) (*databaseStorage, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, errors.New("SURSA_DEMO_DB must be HOST:PORT, such as 127.0.0.1:5000")
	}
	return &databaseStorage{client: &demodb.Client{Address: address, Dial: dial}, effects: map[string]int{}}, nil
}

func effectName(e *entry) string { return cmp.Or(e.ID, string(e.Step)) }

func (s *databaseStorage) load(apply func(*entry)) error {
	var effects, jobs []string
	err := s.client.Transact(func(tx *demodb.Tx) {
		effects = tx.All(effectsTable)
		jobs = tx.All(jobsTable)
	})
	if err != nil {
		return err
	}
	var entries []*entry
	for _, row := range append(effects, jobs...) {
		e := new(entry)
		if err := json.Unmarshal([]byte(row), e); err != nil {
			return fmt.Errorf("the database holds a damaged row: %w", err)
		}
		entries = append(entries, e)
	}
	for i, e := range entries {
		if i < len(effects) {
			s.effects[effectName(e)]++
		}
		apply(e)
	}
	return nil
}

func (s *databaseStorage) write(e *entry) (written bool, err error) {
	row, err := json.Marshal(e)
	if err != nil {
		return false, err
	}
	switch {
	case e.Step == stepSeen:
		err = s.client.Transact(func(tx *demodb.Tx) { written = tx.Insert(inboxTable, e.Key, "") })
		return written, err
	case e.Step == stepEvent && e.Waiting:
		return s.insertJob(e, string(row))
	case e.Step == stepLeased:
		return true, s.updateJob(*e)
	case e.Step == stepDone:
		return true, s.client.Transact(func(tx *demodb.Tx) { tx.Delete(jobsTable, e.ID) })
	}
	return true, s.insertEffect(e, string(row))
}

func (s *databaseStorage) insertJob(e *entry, row string) (written bool, err error) {
	err = s.client.Transact(func(tx *demodb.Tx) {
		written = tx.Insert(inboxTable, e.Key, "") || e.skipsDedupe
		if written {
			tx.Insert(jobsTable, e.ID, row)
			return
		}
		// A job that the inbox does not know is from a commit that went
		// unanswered. It has yet to reach the worker.
		written = tx.Has(jobsTable, e.ID)
	})
	return written, err
}

func (s *databaseStorage) updateJob(job entry) error {
	job.Step = stepEvent
	job.Waiting = true
	row, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return s.client.Transact(func(tx *demodb.Tx) { tx.Update(jobsTable, job.ID, string(row)) })
}

func (s *databaseStorage) insertEffect(e *entry, row string) error {
	name := effectName(e)
	err := s.client.Transact(func(tx *demodb.Tx) {
		tx.Insert(effectsTable, fmt.Sprint(name, ".", s.effects[name]+1), row)
		if e.Step == stepEvent {
			tx.Delete(jobsTable, e.ID)
		}
	})
	if err == nil {
		s.effects[name]++
	}
	return err
}

func (s *databaseStorage) close() error {
	s.client.Close()
	return nil
}
