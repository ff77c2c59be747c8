(class_declaration name: (_) @name superclass: (_)? @bases body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(annotation_type_declaration name: (_) @name body: (_) @body) @class
(method_declaration name: (_) @name body: (_)? @body) @function
(constructor_declaration name: (_) @name body: (_) @body) @function
(field_declaration declarator: (variable_declarator name: (_) @name)) @variable
(enum_constant name: (_) @name) @variable

(import_declaration (scoped_identifier scope: (_) @module name: (_) @name)) @import

(formal_parameter name: (_) @local)
(catch_formal_parameter name: (_) @local)
(local_variable_declaration declarator: (variable_declarator name: (_) @local))
(enhanced_for_statement name: (_) @local)
(lambda_expression parameters: (identifier) @local)
