package wide

import (
	"crypto/sha1"
	"fmt"

	"pmkv/bench"
)

// The cells on the headline's strings, and on the types that are kept in strings.

func (t table) strings() {
	get, set, values := "MGET", "MSET", []bench.Reply(nil)
	for i := range 10 {
		get, set = get+fmt.Sprintf(" {p}{k%d}", i), set+fmt.Sprintf(" {p}{k%d} {v%[1]d}", i)
		values = append(values, bench.Bulk(fmt.Sprintf("{v%d}", i)))
	}
	t.add("string/miss", bench.Do("GET absent:{r}", bench.Null()))
	t.add("string/mget", bench.Do(get, bench.Array(values...)))
	t.add("string/mset", bench.Do(set, bench.OK()))
	t.add("string/append", bench.Do("SET new:{r} {v}", bench.OK()).
		Then("APPEND new:{r} {v}", bench.AtLeast(0)).Then("DEL new:{r}", bench.AtLeast(0)))
}

func (t table) keyspace() {
	t.scan("scan/keys", "SCAN")
	t.add("keyspace/exists", bench.Do("EXISTS {p}{k}", bench.Int(1)))
	t.add("keyspace/rename", bench.Do("SET new:{r} {v}", bench.OK()).
		Then("RENAME new:{r} {p}{k}", bench.OK()))
	// Another connection may have made the key persistent first.
	t.add("expiry/expire", bench.Do("EXPIRE {p}{k} 1{r:6}", bench.Int(1)).Then("PERSIST {p}{k}", bench.AtLeast(0)))
	t.add("expiry/setex", bench.Do("SET {p}{k} {v} EX 1{r:6}", bench.OK()))
	t.add("expiry/ttl", bench.Do("TTL {p}{k}", bench.AtLeast(-1)))
}

func (t table) transactions() {
	queued := bench.Status("QUEUED")
	t.add("transaction/get+set", bench.Do("MULTI", bench.OK()).Then("GET {p}{k}", queued).Then("SET {p}{k1} {v1}", queued).
		Then("EXEC", bench.Array(bench.Bulk("{v}"), bench.OK())))
}

func (t table) scripts() {
	data := t.template.data
	evalsha := func(script string) string {
		data.commands = append(data.commands, []string{"SCRIPT", "LOAD", script})
		return fmt.Sprintf("EVALSHA %x", sha1.Sum([]byte(script)))
	}
	t.add("script/get", bench.Do(evalsha("return redis.call('GET', KEYS[1])")+" 1 {p}{k}", bench.Bulk("{v}")))
	t.add("script/rate-limit", bench.Do(evalsha(`
		local calls = redis.call('INCR', KEYS[1])
		if calls == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
		return calls`)+" 1 calls:{r:4} 3600", bench.AtLeast(1)))
	t.add("script/compute", bench.Do(evalsha(`
		local squares, sum = {}, 0
		for i = 1, 100 do squares[i] = i * i end
		for _, square in ipairs(squares) do sum = sum + square end
		return sum`)+" 0", bench.Int(100*101*201/6)))
	data.commands = append(data.commands, []string{"FUNCTION", "LOAD", `#!lua name=bench
		redis.register_function('put', function(keys, args) return redis.call('SET', keys[1], args[1]) end)`})
	t.add("function/set", bench.Do("FCALL put 1 {p}{k} {v}", bench.OK()))
}

func (t table) counters() {
	incr := bench.Do("INCR {p}{k}", bench.AtLeast(1))
	t = t.on(&fixture{Dataset: t.share(collectionShare, 0), fill: incr, churn: incr})
	t.add("counter/incr", incr)
	t.add("counter/incrbyfloat", bench.Do("INCRBYFLOAT {p}{k} 0.25", bench.AnyBulk()))
}

func (t table) bitmaps() {
	d := t.share(1000, 0)
	d.ValueSize = 200_000 / 8 // which holds every offset of the form 1{r:5}
	t = t.on(stringsOf(d))
	t.add("bitmap/getbit", bench.Do("GETBIT {p}{k} 1{r:5}", bench.AtLeast(0)))
	t.add("bitmap/bitcount", bench.Do("BITCOUNT {p}{k}", bench.AtLeast(1)))
	// Setting alone would soon change nothing.
	t.add("bitmap/setbit", bench.Do("SETBIT {p}{k} 1{r:5} 1", bench.AtLeast(0)).Then("SETBIT {p}{k} 1{r:5} 0", bench.AtLeast(0)))
	t.add("bitmap/bitfield", bench.Do("BITFIELD {p}{k} INCRBY u8 1{r:4}0 1", bench.Items(1, 1)))
}

func (t table) hyperLogLogs() {
	add := bench.Do("PFADD {p}{k} {k}{e}", bench.AtLeast(0))
	t = t.on(&fixture{Dataset: t.share(collectionShare, 5000), fill: add, churn: bench.Do("COPY {p}{k} spare REPLACE", bench.Int(1))})
	// New elements would make a dense sketch change ever more rarely, and sooner on the faster server.
	t.add("hyperloglog/pfadd-seen", add)
	t.add("hyperloglog/pfadd-new", bench.Do("PFADD new:{r} {r1} {r2} {r3} {r4} {r5}", bench.Int(1)).Then("DEL new:{r}", bench.AtLeast(0)))
	t.pipeline(1).add("hyperloglog/pfcount-union", bench.Do("PFCOUNT {p}{k} {p}{k1}", bench.AtLeast(4000)))
}
