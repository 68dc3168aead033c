// Package replicatest runs the pmkv binary as primary and as replica, and checks
// what an operator and a client see of it: through broken links, restarts and
// failovers, and beside a real Redis.
//
// That every command leaves a replica with its primary's data is for package
// difftest to show.
package replicatest
