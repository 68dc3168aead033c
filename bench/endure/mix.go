package endure

import (
	"strings"

	"pmkv/bench"
)

// mix is one operation of the load. Any key may have expired or been evicted,
// so a read may miss, but a string that is there must have its own value.
//
// Most collections are small, and come and go whole. A few are large, so that
// eviction and expiry meet linked records too. All are bounded.
func mix() bench.Operation {
	number, text := bench.AtLeast(0), bench.AnyBulk()
	return bench.Do("SET {p}{k} {v}", bench.OK()).
		Then("GET {p}{k1}", bench.Bulk("{v1}").OrNull()).
		Then("GET {p}{k2}", bench.Bulk("{v2}").OrNull()).
		Then("SET brief:{k3} {v3} PX 1{r:4}", bench.OK()).
		Then("GET brief:{k4}", bench.Bulk("{v4}").OrNull()).
		Then("DEL {p}{k5}", number).
		Then("INCR count:{r:4}", bench.AtLeast(1)).
		Then("HSET hash:{k} f{r:1} {v}", number).
		Then("HGET hash:{k1} f{r:1}", bench.Bulk("{v1}").OrNull()).
		Then("SADD set:{k} m{r1:1}", number).
		Then("PEXPIRE set:{k} 1{r1:4}", number).
		Then("LPUSH list:{r2:2} {v}", bench.AtLeast(1)).
		Then("LTRIM list:{r2:2} 0 199", bench.OK()).
		Then("ZADD board:{r3:2} 1{r4:6} m{r5:3}", number).
		Then("PEXPIRE board:{r3:2} 1{r4:4} NX", number).
		Then("ZRANGE board:{r6:2} 0 4", bench.Items(0, 5)).
		Then("XADD stream:{r7:2} MAXLEN 200 * field {v}", text)
}

// describe lists an operation's commands.
func describe(operation bench.Operation) string {
	var names []string
	for _, step := range operation {
		names = append(names, strings.Fields(step.Request)[0])
	}
	return strings.Join(names, " ")
}
