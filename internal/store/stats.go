package store

// Stats describe a store. They may be read at any time, from a job too.
type Stats struct {
	// IndexBytes is the DRAM of the indexes, to within a sixteenth.
	IndexBytes int64
	// CachedBytes is the DRAM of the log's images and of hot records.
	CachedBytes int64
	// ColdBytes is the part of the log that has no image.
	ColdBytes int64
	// DeviceBytes is the space held on the device, the reserve included.
	DeviceBytes int64
	SegmentSize int

	// These count from the store's opening.
	Commits         int64
	BytesAppended   int64 // of the records that jobs wrote
	BytesWritten    int64 // to the device, with headers, padding and cleaning
	SegmentsCleaned int64
	BytesMoved      int64 // by the cleaner
	ExpiredKeys     int64
	EvictedKeys     int64
	// Of the prefetched keys whose segment was cold, those that were in the
	// cache and those that were not.
	CacheHits, CacheMisses int64
	DeviceReads            int64 // of single records
	Checkpoints            int64
}

// WriteAmplification returns the bytes written to the device for each that jobs wrote.
func (s Stats) WriteAmplification() float64 {
	return float64(s.BytesWritten) / float64(max(s.BytesAppended, 1))
}

// Stats returns the store's figures in O(shards).
func (s *Store) Stats() Stats {
	log, cleaner := s.log.Stats(), s.janitor.cleaner.Stats()
	stats := Stats{
		IndexBytes:      s.indexBytes(),
		ColdBytes:       log.ColdBytes,
		DeviceBytes:     log.DeviceBytes,
		SegmentSize:     s.log.SegmentSize(),
		Commits:         log.Commits,
		BytesWritten:    log.BytesWritten,
		SegmentsCleaned: cleaner.SegmentsCleaned,
		BytesMoved:      cleaner.BytesMoved,
		ExpiredKeys:     s.janitor.expired.Load(),
		EvictedKeys:     s.janitor.evictor.evicted.Load(),
		DeviceReads:     s.log.deviceReads.Load(),
		Checkpoints:     s.groomer.published.Load(),
	}
	if !s.options.Mapped {
		stats.CachedBytes = log.ImageBytes + s.log.cache.Bytes()
	}
	for _, shard := range s.everyShard() {
		stats.BytesAppended += shard.appended.Load()
		stats.CacheHits += shard.cacheHits.Load()
		stats.CacheMisses += shard.cacheMisses.Load()
	}
	return stats
}

// LiveBytes returns the bytes of current records, in O(segments). Those of a
// deleted collection or a flushed database count until they are reaped.
func (s *Store) LiveBytes() (bytes int64) {
	for _, segment := range s.log.Segments(nil) {
		bytes += segment.Live
	}
	return bytes
}
