package testserver

import "net/http"

// Client takes the place of http.DefaultClient. Any httptest.Server that closes also
// closes that one's idle connections, which can fail a request of another test.
var Client = &http.Client{Transport: &http.Transport{}}
