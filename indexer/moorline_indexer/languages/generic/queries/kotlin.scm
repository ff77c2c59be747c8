(class_declaration name: (_) @name (delegation_specifiers)? @bases [(class_body) (enum_class_body)]? @body) @class
(object_declaration name: (_) @name (delegation_specifiers)? @bases (class_body)? @body) @class
(type_alias type: (identifier) @name) @class
(function_declaration name: (_) @name (function_body)? @body) @function
(property_declaration (variable_declaration . (identifier) @name)) @variable
(class_parameter ["val" "var"] . (identifier) @name) @variable
(enum_entry (identifier) @name) @variable

(import (qualified_identifier (identifier) @name .) @module (identifier)? @alias) @import

(parameter . (identifier) @local)
(variable_declaration . (identifier) @local)
