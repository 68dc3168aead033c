package wide

import (
	"fmt"

	"pmkv/bench"
	"pmkv/bench/plot"
)

// collectionShare keeps loading short: a fixture of many collections has this
// many times fewer elements than the headline has keys.
const collectionShare = 5

// The sizes of collection. Each type's common read and write run at all of them.
type size uint8

const (
	small  size = iota // ten elements
	medium             // a thousand
	huge               // one collection, with as many as the headline has keys
)

func (t table) collections() {
	whole := t.template.data.Dataset
	whole.Keys, whole.Elements = 1, whole.Keys
	for _, family := range []func(table, bench.Dataset, size){table.hashes, table.lists, table.sets, table.sortedSets, table.streams} {
		family(t, t.share(collectionShare, 10), small)
		family(t, t.share(collectionShare, 1000), medium)
		family(t, whole, huge)
	}
}

// name gives a cell's family, its size and its work.
func name(family string, d bench.Dataset, s size, work string) string {
	elements := plot.Compact(float64(d.Elements))
	if s == huge {
		elements = "1x" + elements
	}
	return family + "/" + elements + "/" + work
}

func (t table) hashes(d bench.Dataset, s size) {
	update := bench.Do("HSET {p}{k} f{e} v{e}", bench.Int(0))
	t = t.on(&fixture{Dataset: d, fill: bench.Do(update[0].Request, bench.Int(1)), churn: update})
	t.add(name("hash", d, s, "hget"), bench.Do("HGET {p}{k} f{e}", bench.Bulk("v{e}")))
	t.add(name("hash", d, s, "hset"), update)
	switch s {
	case small:
		t.add(name("hash", d, s, "hgetall"), bench.Do("HGETALL {p}{k}", bench.Items(20, 20)))
	case huge:
		t.scan("scan/hash", "HSCAN", d.Prefix+"0000000000")
	}
}

func (t table) lists(d bench.Dataset, s size) {
	queue := bench.Do("LPUSH {p}{k} {r}", bench.AtLeast(int64(d.Elements)+1)).Then("RPOP {p}{k}", bench.AnyBulk())
	t = t.on(&fixture{Dataset: d, fill: bench.Do("RPUSH {p}{k} {r}", bench.AtLeast(1)), churn: queue})
	items := int(min(d.Elements, 100))
	t.add(name("list", d, s, "lrange"), bench.Do("LRANGE {p}{k} 0 99", bench.Items(items, items)))
	t.add(name("list", d, s, "lpush+rpop"), queue)
	switch s {
	case small:
		t.add("sort/10", bench.Do("SORT {p}{k}", bench.Items(10, 10)))
	case medium:
		t.pipeline(1).add("sort/1k", bench.Do("SORT {p}{k} ALPHA LIMIT 0 10", bench.Items(10, 10)))
	}
}

func (t table) sets(d bench.Dataset, s size) {
	// Two connections may, very rarely, choose the same new member.
	cycle := bench.Do("SADD {p}{k} n{r}", bench.AtLeast(0)).Then("SREM {p}{k} n{r}", bench.AtLeast(0))
	t = t.on(&fixture{Dataset: d, fill: bench.Do("SADD {p}{k} m{e}", bench.Int(1)), churn: cycle})
	t.add(name("set", d, s, "sismember"), bench.Do("SISMEMBER {p}{k} m{e}", bench.Int(1)))
	t.add(name("set", d, s, "sadd+srem"), cycle)
	if s == small {
		t.add(name("set", d, s, "sinter"), bench.Do("SINTER {p}{k} {p}{k1}", bench.Items(10, 10)))
	}
}

func (t table) sortedSets(d bench.Dataset, s size) {
	rescore := bench.Do("ZADD {p}{k} 1{r:7} m{e}", bench.Int(0))
	t = t.on(&fixture{Dataset: d, fill: bench.Do(rescore[0].Request, bench.Int(1)), churn: rescore})
	t.add(name("zset", d, s, "zrank"), bench.Do("ZRANK {p}{k} m{e}", bench.AtLeast(0)))
	t.add(name("zset", d, s, "zadd"), rescore)
	if s == medium {
		t.add(name("zset", d, s, "zrange"), bench.Do("ZRANGE {p}{k} 500 509 WITHSCORES", bench.Items(20, 20)))
		t.add(name("zset", d, s, "zadd+zpopmin"), bench.Do("ZADD {p}{k} 1{r:7} n{r}", bench.AtLeast(0)).Then("ZPOPMIN {p}{k}", bench.Items(2, 2)))
	}
}

func (t table) streams(d bench.Dataset, s size) {
	add := bench.Do("XADD {p}{k} * field v{r}", bench.AnyBulk())
	capped := bench.Do(fmt.Sprintf("XADD {p}{k} MAXLEN %d * field v{r}", d.Elements), bench.AnyBulk())
	t = t.on(&fixture{Dataset: d, fill: add, finish: bench.Do("XGROUP CREATE {p}{k} readers 0", bench.OK()), churn: capped})
	items := int(min(d.Elements, 10))
	t.add(name("stream", d, s, "xrange"), bench.Do("XRANGE {p}{k} - + COUNT 10", bench.Items(items, items)))
	t.add(name("stream", d, s, "xadd"), capped)
	if s == medium {
		t.add(name("stream", d, s, "xadd+xreadgroup"), add.Then("XREADGROUP GROUP readers one COUNT 1 NOACK STREAMS {p}{k} >", bench.Items(1, 1)))
	}
}

// geo scatters a hundred places over a square of one degree.
func (t table) geo() {
	move := bench.Do("GEOADD {p}{k} 13.{r:5} 38.{r1:5} m{e}", bench.Int(0))
	t = t.on(&fixture{Dataset: t.share(collectionShare, 100), fill: bench.Do(move[0].Request, bench.Int(1)), churn: move})
	t.add("geo/geoadd", move)
	t.add("geo/geosearch", bench.Do("GEOSEARCH {p}{k} FROMMEMBER m{e} BYRADIUS 20 km ASC COUNT 10", bench.Items(1, 10)))
}
