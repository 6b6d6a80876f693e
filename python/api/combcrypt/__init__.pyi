from combcrypt import hazmat as hazmat
from combcrypt._cobblestone import Cobblestone as Cobblestone
from combcrypt._errors import RowError as RowError
from combcrypt._fernet import Fernet as Fernet
from combcrypt._hash import hash as hash
from combcrypt._kdf import hkdf as hkdf, hkdf_expand as hkdf_expand, hkdf_extract as hkdf_extract, pbkdf2 as pbkdf2
from combcrypt._keys import Aead as Aead, Mac as Mac
from combcrypt._keyset import Keyset as Keyset
from combcrypt._tables import decrypt_table as decrypt_table, encrypt_table as encrypt_table

__version__: str
