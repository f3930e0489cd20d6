// Package scenarios reads scenario files and runs them against a receiver. The
// probes of check and the stories of demo are scenarios too.
package scenarios
