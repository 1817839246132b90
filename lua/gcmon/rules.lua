-- The bundled rules of the doctor, causes before symptoms.
return {}
