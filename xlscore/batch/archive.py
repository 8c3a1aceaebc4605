"""Writing a zip file whose members are deflated as they are made, or copied as they are already packed."""

import io
import struct
import zipfile
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO

from isal import isal_zlib

_BLOCK = 1 << 20
_SPOOLED_IN_MEMORY = 32 << 20
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_HAS_DATA_DESCRIPTOR = 0x08


class ArchiveWriter(zipfile.ZipFile):
    """`zipfile` writes the headers and the directory. Sizes come first, so ZIP64 is used only if needed."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w")
        self._file = file

    def pack(self, name: str, chunks: Iterable[bytes]) -> None:
        member = zipfile.ZipInfo(name)
        member.compress_type, member.CRC = zipfile.ZIP_DEFLATED, 0
        deflater = isal_zlib.compressobj(2, wbits=-15)
        with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as packed:
            for chunk in chunks:
                member.CRC = isal_zlib.crc32(chunk, member.CRC)
                member.file_size += len(chunk)
                packed.write(deflater.compress(chunk))
            packed.write(deflater.flush())
            member.compress_size = packed.tell()
            packed.seek(0)
            self._append(member, packed)

    def copy(self, original: zipfile.ZipInfo, source: IO[bytes]) -> None:
        """Take over a member of the zip file ``source`` without unpacking it."""
        source.seek(original.header_offset)
        signature, *lengths = _LOCAL_HEADER.unpack(source.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04":
            raise zipfile.BadZipFile(f"{original.filename} is not where the directory says")
        source.seek(sum(lengths), io.SEEK_CUR)
        member = zipfile.ZipInfo(original.filename, original.date_time)
        for field in "compress_type", "compress_size", "file_size", "CRC":
            setattr(member, field, getattr(original, field))
        member.flag_bits = original.flag_bits & ~_HAS_DATA_DESCRIPTOR
        self._append(member, source)

    def _append(self, member: zipfile.ZipInfo, packed: IO[bytes]) -> None:
        member.header_offset = self._file.tell()
        self._file.write(member.FileHeader())
        left = member.compress_size
        while left:
            if not (block := packed.read(min(left, _BLOCK))):
                raise zipfile.BadZipFile(f"{member.filename} is cut short")
            self._file.write(block)
            left -= len(block)
        self.filelist.append(member)
        self.start_dir = self._file.tell()
