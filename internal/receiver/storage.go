package receiver

import "errors"

// storage keeps an inbox's entries for the receiver's next start.
type storage interface {
	// load passes on the entries that rebuild the inbox.
	load(apply func(*entry)) error
	// write keeps e, or reports false if it is a duplicate. After an error the
	// same entry may be written again.
	write(e *entry) (written bool, err error)
	close() error
}

func openStorage(config Config, h *habits) (storage, error) {
	switch {
	case config.Store != "" && config.Database != "":
		return nil, errors.New("the inbox is kept in one place: drop --store, or unset SURSA_DEMO_DB")
	case config.Database != "":
		return openDatabase(config.Database, h.dialDatabase)
	case config.Store != "":
		return openFile(config.Store)
	}
	return noStorage{}, nil
}

type noStorage struct{}

func (noStorage) load(func(*entry)) error    { return nil }
func (noStorage) write(*entry) (bool, error) { return true, nil }
func (noStorage) close() error               { return nil }
