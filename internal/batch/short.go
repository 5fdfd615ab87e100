package batch

// ShortBytes is how much is moved for a value of up to that length. A branch on each value's length would cost more.
const ShortBytes = 48

// CopyShort copies ShortBytes bytes, in pieces that the compiler moves without a call.
func CopyShort(dst, src []byte) {
	to, from := (*[ShortBytes]byte)(dst), (*[ShortBytes]byte)(src)
	*(*[16]byte)(to[:]) = *(*[16]byte)(from[:])
	*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
	*(*[16]byte)(to[32:]) = *(*[16]byte)(from[32:])
}
