package scaling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"time"
)

// profile writes three files for each command and number of shards. The
// runtime never resets its mutex profile, so one is what it held beforehand,
// for pprof's -base.
func (o Options) profile(ctx context.Context, charts Charts) error {
	speed := charts.add("profile", "Many shards, while profiled", "shards", "operations a second")
	waits := charts.add("profile-waits", "Many shards, while profiled", "shards", "goroutines blocked on a mutex, on average")
	for _, shards := range o.ProfileShards {
		err := o.withStores(ctx, o.Backends[0], []int{shards}, func(stores []*embedded) error {
			for _, command := range commands {
				var medians []float64
				var blocked float64 // goroutines, on average
				err := profiled(filepath.Join(o.Out, fmt.Sprintf("%s-%d", strings.ToLower(string(command)), shards)), func() (err error) {
					began, before := time.Now(), blockedSeconds()
					medians, err = o.medianThroughputs(ctx, command, stores...)
					blocked = (blockedSeconds() - before) / time.Since(began).Seconds()
					return err
				})
				if err != nil {
					return err
				}
				speed.Add(string(command), float64(shards), medians[0])
				waits.Add(string(command), float64(shards), blocked)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// blockedSeconds is how long all goroutines together have waited for mutexes.
func blockedSeconds() float64 {
	sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64()
}

func profiled(prefix string, run func() error) error {
	const sampleOneIn = 10
	var base, cpu, mutex bytes.Buffer
	if err := errors.Join(pprof.Lookup("mutex").WriteTo(&base, 0), pprof.StartCPUProfile(&cpu)); err != nil {
		return err
	}
	before := runtime.SetMutexProfileFraction(sampleOneIn)
	err := run()
	runtime.SetMutexProfileFraction(before)
	pprof.StopCPUProfile()
	return errors.Join(err, pprof.Lookup("mutex").WriteTo(&mutex, 0),
		os.WriteFile(prefix+".cpu.prof", cpu.Bytes(), 0o644),
		os.WriteFile(prefix+".mutex.prof", mutex.Bytes(), 0o644),
		os.WriteFile(prefix+".mutex-base.prof", base.Bytes(), 0o644))
}
