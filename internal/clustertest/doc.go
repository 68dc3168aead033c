// Package clustertest has only tests. They run clusters of the real binary on a
// real etcd, and use them as clients and operators do.
//
// The fault test takes -faults and -seed. A seed fixes the faults and their
// order, but not how the processes are scheduled:
//
//	go test ./internal/clustertest -run TestFaults -v -timeout 1h -faults 200 -seed 7
package clustertest
