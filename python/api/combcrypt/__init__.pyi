from combcrypt import hazmat as hazmat
from combcrypt._errors import RowError as RowError
from combcrypt._fernet import Fernet as Fernet
from combcrypt._hash import hash as hash
from combcrypt._keys import Aead as Aead, Mac as Mac

__version__: str
