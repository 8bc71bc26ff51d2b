package ext4

import (
	"encoding/binary"
	"hash/crc32"
)

// The filesystem is little-endian and its journal big-endian.
var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

const crcStart = ^uint32(0)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	zeroField  [4]byte
)

// crc continues a CRC-32C as the kernel does, without the customary inversions.
func crc(sum uint32, data []byte) uint32 { return ^crc32.Update(^sum, castagnoli, data) }

// crcWithout is crc with the checksum's own field, of size bytes at off, taken as zero.
func crcWithout(sum uint32, data []byte, off, size int) uint32 {
	return crc(crc(crc(sum, data[:off]), zeroField[:size]), data[off+size:])
}

// crc16 continues the CRC-16 that guarded group descriptors before metadata_csum.
func crc16(sum uint16, data []byte) uint16 {
	for _, b := range data {
		sum ^= uint16(b)
		for range 8 {
			sum = sum>>1 ^ sum&1*0xA001
		}
	}
	return sum
}
