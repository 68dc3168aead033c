package replication

import (
	"bytes"
	"testing"
	"testing/iotest"

	"pmkv/internal/pubsub"
	"pmkv/internal/store"
)

func encodeFrames(frames ...frame) []byte {
	var stream bytes.Buffer
	for _, f := range frames {
		_ = f.writeTo(&stream) // a buffer takes it all
	}
	return stream.Bytes()
}

var sampleFrames = encodeFrames(
	frame{commitFrame, store.Position{History: 7, Offset: 9}, []byte("changes")},
	frame{kind: messageFrame, body: Message{Kind: pubsub.Channel, Channel: []byte("news"), Payload: []byte("hello")}.encode()},
	frame{kind: beatFrame},
)

func TestAnyFlippedBitIsNoticed(t *testing.T) {
	for bit := range 8 * len(sampleFrames) {
		stream := bytes.Clone(sampleFrames)
		stream[bit/8] ^= 1 << (bit % 8)
		var read []byte
		for r := (frameReader{source: bytes.NewReader(stream)}); ; {
			f, err := r.next()
			if err != nil {
				break
			}
			read = append(read, encodeFrames(f)...)
		}
		if len(read) > bit/8 {
			t.Fatalf("with bit %d flipped, %d bytes were accepted", bit, len(read))
		}
	}
}

// What the reader accepts must be just what a writer would have sent.
func FuzzFrameReader(f *testing.F) {
	f.Add(sampleFrames, false)
	f.Add(sampleFrames, true)
	f.Add(bytes.Repeat([]byte{0xff}, 2*frameHeaderSize), false)
	f.Fuzz(func(t *testing.T, stream []byte, bodiless bool) {
		// Random bytes hardly ever have a checksum, so they also go inside a frame.
		stream = append(encodeFrames(frame{kind: messageFrame, body: stream}), stream...)
		r := frameReader{source: iotest.HalfReader(bytes.NewReader(stream)), bodiless: bodiless}
		for rest := stream; ; {
			got, err := r.next()
			if cap(r.body) > 2*len(stream)+8<<20 {
				t.Fatalf("%d bytes were set aside for %d", cap(r.body), len(stream))
			}
			if err != nil {
				if !bodiless && len(rest) == len(stream) {
					t.Fatalf("a sound frame was refused: %v", err)
				}
				return
			}
			var same bool
			if rest, same = bytes.CutPrefix(rest, encodeFrames(got)); !same || bodiless && len(got.body) > 0 {
				t.Fatalf("read %+v", got)
			}
			if m, err := decodeMessage(got.body); err == nil && !bytes.Equal(m.encode(), got.body) {
				t.Fatalf("%q was decoded as %+v", got.body, m)
			}
		}
	})
}
