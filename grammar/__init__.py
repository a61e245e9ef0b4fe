"""The Lark grammar of the language, installed as `symprob.grammar`."""
